from host.config.secrets import redact
from host.config.settings import Privacy
from host.core.masking import Masker


def masker(privacy: Privacy) -> Masker:
    return Masker(personal=privacy.mask, keys=privacy.keys, patterns=privacy.patterns, redact=redact)
