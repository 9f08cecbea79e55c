import os

from benchhub.assets import checksum


def test_the_address_of_static_files_follows_their_contents_and_names_but_not_their_dates(tmp_path):
    script = tmp_path / "charts" / "a.js"
    script.parent.mkdir()
    script.write_text("one")
    first = checksum(tmp_path)
    os.utime(script, (0, 0))
    assert checksum(tmp_path) == first
    script.write_text("two")
    second = checksum(tmp_path)
    script.rename(script.with_name("b.js"))
    assert len({first, second, checksum(tmp_path)}) == 3
