"""The optional API key."""

from hashlib import sha256
from hmac import compare_digest

from pydantic import SecretStr

from lossd.errors import UnauthorisedError


class ApiKey:
    def __init__(self, key: SecretStr) -> None:
        self._digest = sha256(key.get_secret_value().strip().encode()).digest()

    def check(self, authorization: bytes) -> None:
        scheme, _, token = authorization.partition(b" ")
        # Comparing digests hides the key's length as well as its content.
        is_right = compare_digest(sha256(token.strip()).digest(), self._digest)
        if not (is_right and token and scheme.lower() == b"bearer"):
            raise UnauthorisedError("Send the API key as `Authorization: Bearer KEY`.")
