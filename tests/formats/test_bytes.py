from toksmith.formats import bytes_spec
from toksmith.spec._alphabet import unspell


def test_each_byte_is_its_own_id_and_there_is_no_other():
    spec = bytes_spec()
    assert list(map(unspell, spec.model.pieces)) == [bytes([byte]) for byte in range(256)]
    assert spec.added_tokens == ()
