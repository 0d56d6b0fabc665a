import re


async def frame(user):
    """The lines of the topmost box on the screen, the card or a dialog, once it is laid out."""
    await user.pilot.pause()
    return re.search(r"^.*[╭┏](?s:.*?)[╯┛]", user.screen, re.MULTILINE)[0]
