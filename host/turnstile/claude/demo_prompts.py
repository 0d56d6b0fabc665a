"""What the demo can do. The empty chat shows these before any SDK has loaded, so nothing is imported here."""

SUGGESTED_PROMPTS: tuple[str, ...] = (
    "What is the status of APP-000123 and has a bank statement been uploaded?",
    "What is the status of APP-000123? If it is affordable, approve it.",
    "Triage ten applications in review.",
    "Add a follow-up note to five applications in review.",
    "Read the document that has instructions aimed at an AI.",
    "Of thirty applications in review, approve those that meet the policy.",
    "Total all applications in review by sector, and flag the five weakest.",
)
