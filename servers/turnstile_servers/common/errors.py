class Refusal(Exception):
    """Something that cannot be done. The message is for the caller: it names the cause and the way out."""
