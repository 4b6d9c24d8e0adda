"""The rank files that OpenAI publishes, and how to know each."""

from typing import NamedTuple

OPENAI_URL = "https://openaipublic.blob.core.windows.net/encodings"


class PublishedFile(NamedTuple):
    name: str
    size: int
    sha256: str

    @property
    def url(self) -> str:
        return f"{OPENAI_URL}/{self.name}"


_R50K, _P50K, _CL100K, _O200K = (
    PublishedFile(f"{name}_base.tiktoken", size, sha256)
    for name, size, sha256 in [
        ("r50k", 835_554, "306cd27f03c1a714eca7108e03d66b7dc042abe8c258b44c199a7ed9838dd930"),
        ("p50k", 836_186, "94b5ca7dff4d00767bc256fdd1b27e5b17361d7b8a5f968547f9f23eb70d2069"),
        ("cl100k", 1_681_126, "223921b76ee99bde995b7ff738513eef100fb51d18c93597a113bcffe865b2a7"),
        ("o200k", 3_613_922, "446a9538cb6c348e3516120d7c08b09f57c36495e2acfffe59a5bf8b0cfb1a2d"),
    ]
)

OPENAI_FILES = {
    "r50k_base": _R50K,
    "p50k_base": _P50K,
    "p50k_edit": _P50K,
    "cl100k_base": _CL100K,
    "o200k_base": _O200K,
    "o200k_harmony": _O200K,
}
"""The file of each encoding. Encodings that share one differ in their special tokens."""
