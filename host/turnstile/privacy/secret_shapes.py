"""What masking and the configuration share. It is apart from `masking`, whose patterns are slow to compile."""

SECRET = "[secret]"
TOKEN = (
    r"(?:(?:sk-|[sr]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AIza|ya29\.)[\w-]{16,}+"
    r"|(?:hf|npm|ntn)_[A-Za-z0-9]{30,}+|A[KS]IA[A-Z0-9]{16}\b)"
)
"""The keys of well-known services, by their prefixes."""
