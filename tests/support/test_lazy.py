import pytest

import toksmith


@pytest.mark.parametrize("package", [toksmith, toksmith.audit])
def test_every_public_name_is_found_and_offered_for_completion(package):
    assert set(package.__all__) <= set(dir(package))
    assert all(hasattr(package, name) for name in package.__all__)
    with pytest.raises(AttributeError, match=f"'{package.__name__}' has no attribute 'trian'"):
        _ = package.trian
