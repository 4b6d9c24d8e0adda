from toksmith._alphabet import unspell
from toksmith.formats import bytes_spec


def test_each_byte_is_its_own_id_and_there_is_no_other():
    spec = bytes_spec()
    assert list(map(unspell, spec.model.pieces)) == [bytes([byte]) for byte in range(256)]
    assert spec.added_tokens == ()
