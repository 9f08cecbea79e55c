import bz2
import gzip
import lzma
import random
import tarfile
import zipfile

import pytest
import zstandard

from apps.formats.files import unpacking
from apps.formats.files.streams import CHUNK_BYTES
from apps.formats.limits import Limits
from apps.formats.passwords.file_masking import FileMasker
from tests.formats.uploads import tarred, unpack_files, workbook, zipped

TEXT = "première ligne\nsecond line\n"
COMPRESSORS = [gzip.compress, lzma.compress, bz2.compress, zstandard.compress]
FOLDER = {"results/a/x_8.txt": "one\n", "results/b/x_8.txt": "two\n"}


def noise(lines, seed=1):
    chance = random.Random(seed)
    return "".join(f"{chance.random()} {chance.random()}\n" for _ in range(lines))


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_compression_is_found_by_content(compress):
    assert unpack_files({"run.txt": compress(TEXT.encode())}) == ({"run.txt": TEXT}, [])


@pytest.mark.parametrize("compress", COMPRESSORS)
def test_concatenated_streams_are_all_read(compress):
    assert unpack_files({"run.txt.gz": compress(b"a\n") + compress(b"b\n")}) == ({"run.txt": "a\nb\n"}, [])


@pytest.mark.parametrize(
    "archive",
    [
        zipped(FOLDER),
        tarred(FOLDER),
        tarred(FOLDER, "w:gz"),
        zstandard.compress(tarred(FOLDER)),
        gzip.compress(zipped(FOLDER)),
    ],
    ids=["zip", "tar", "tar.gz", "tar.zst", "zip.gz"],
)
def test_an_archive_gives_the_paths_of_the_folder_itself(archive):
    assert unpack_files({"upload": archive}) == (FOLDER, [])


def test_several_archives_keep_their_names():
    texts, _ = unpack_files({"a.zip": zipped({"x.txt": "1"}), "b.tar.gz": tarred({"x.txt": "2"}, "w:gz")})
    assert texts == {"a.zip/x.txt": "1", "b.tar/x.txt": "2"}


@pytest.mark.parametrize(
    "content",
    [
        *(
            TEXT.encode(name)
            for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252")
        ),
        *(TEXT.replace("\n", end).encode() for end in ("\r\n", "\r", "\r\r\n", "\n\0\0\0")),
        b"\0" * 2 * CHUNK_BYTES + TEXT.encode(),
    ],
    ids=range(11),
)
def test_text_becomes_utf8_with_lf(content):
    assert unpack_files({"run.txt": content}) == ({"run.txt": TEXT}, [])


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_chunk_boundaries_split_no_letter_or_line_end(monkeypatch, end):
    monkeypatch.setattr("apps.formats.files.streams.ByteStream.read.__defaults__", (7,))
    text = "é€ --password=hunter2\n" * 50
    texts, _ = unpack_files({"run.txt": text.replace("\n", end)})
    assert texts["run.txt"] == text.replace("hunter2", "***")


def test_unreadable_files_are_named_and_the_rest_kept():
    files = {"a.txt": "", "b.bin": random.Random(1).randbytes(5000), "c.png": b"\x89PNG\r\n", "d.txt": TEXT}
    assert unpack_files(files) == (
        {"d.txt": TEXT},
        ["a.txt is empty.", "b.bin is a binary file, not text.", "c.png is a picture, not text."],
    )


def test_links_devices_and_litter_are_skipped():
    link, device = tarfile.TarInfo("link"), tarfile.TarInfo("device")
    link.type, link.linkname, device.type = tarfile.SYMTYPE, "run.txt", tarfile.CHRTYPE
    files = {"run.txt": TEXT, "__MACOSX/._run.txt": b"\0\5", "a/.DS_Store": b"\0\1"}
    assert unpack_files({"a.tar": tarred(files, extra=[link, device])}) == ({"run.txt": TEXT}, [])


def test_member_paths_are_only_names():
    texts, _ = unpack_files(
        {"a.zip": zipped({"../../up.txt": "1", "/abs/x.txt": "2", "C:\\win\\y.txt": "3"})}
    )
    assert list(texts) == ["up.txt", "abs/x.txt", "win/y.txt"]


def test_two_files_of_one_name_both_survive():
    texts, _ = unpack_files([("x.txt", "1"), ("x.txt", "2"), ("x.txt.gz", gzip.compress(b"3"))])
    assert texts == {"x.txt": "1", "x (2).txt": "2", "x (3).txt": "3"}


def test_documents_unpack_to_themselves():
    inner = zipped({"log.txt.gz": gzip.compress("mysql -uroot -pabc\r\n".encode("utf-16"))})
    files = [
        ("a.zip", zipped({"in.zip": inner})),
        ("b.xlsx", workbook({"S": [["tps"], [1]]})),
        ("x", "1"),
        ("x", "2"),
    ]
    texts, _ = unpack_files(files)
    assert texts["a.zip/in.zip/log.txt"] == "mysql -uroot -p***\n"
    assert unpack_files(texts) == (texts, [])


@pytest.mark.parametrize("pack", [lambda tar: tar, gzip.compress])
def test_a_cut_tar_keeps_nearly_all_of_the_file_that_it_cuts(pack):
    text = noise(20_000)
    packed = pack(tarred({"run.txt": text}, "w"))
    texts, _ = unpack_files({"study": packed[: len(packed) * 9 // 10]})
    assert text.startswith(texts["run.txt"])
    assert len(texts["run.txt"]) > 0.85 * len(text)


def test_a_long_file_that_lacks_only_its_checksum_keeps_every_line():
    text = noise(100) * (CHUNK_BYTES // 1000)
    texts, problems = unpack_files({"run.txt": gzip.compress(text.encode())[:-8]})
    assert (texts, len(problems)) == ({"run.txt": text}, 1)


@pytest.mark.parametrize("compress", [gzip.compress, lzma.compress, zstandard.compress])
def test_a_cut_file_keeps_its_whole_lines(compress):
    text = noise(20_000)
    packed = compress(text.encode())
    texts, problems = unpack_files({"run.txt": packed[: len(packed) // 2]})
    assert text.startswith(texts["run.txt"])
    assert texts["run.txt"].endswith("\n")
    assert problems == ["run.txt is cut short; what comes before the cut is kept."]


@pytest.mark.parametrize("first", [TEXT, zipped({"inner.txt": TEXT})], ids=["text", "zip"])
def test_a_cut_zip_is_refused_by_name(first):
    packed = zipped({"first": first, "second.txt": noise(500)}, zipfile.ZIP_STORED)
    texts, [problem] = unpack_files({"study.zip": packed[: len(packed) // 2]})
    assert texts == {}
    assert problem.startswith("study.zip is a zip that is cut short")


@pytest.mark.parametrize("pack", [tarred, lambda files: tarred(files, "w:gz")])
def test_a_cut_tar_keeps_the_files_before_the_cut(pack):
    packed = pack({"first.txt": TEXT, "second.txt": noise(5000)})
    texts, problems = unpack_files({"study": packed[: len(packed) // 2]})
    assert texts["first.txt"] == TEXT
    assert "study is cut short; what comes before the cut is kept." in problems


def test_nothing_is_kept_of_data_that_fails_its_checksum():
    packed = bytearray(gzip.compress(tarred({"run.txt": "tps 1000\n"}), compresslevel=0))
    packed[packed.index(b"1000\n")] = ord("9")
    assert unpack_files({"a.tgz": bytes(packed)}) == ({}, ["a.tgz is damaged and cannot be unpacked."])


def test_an_encrypted_member_is_named():
    packed = bytearray(zipped({"locked.txt": TEXT, "open.txt": TEXT}))
    packed[packed.index(b"PK\x01\x02") + 8] |= 1
    texts, problems = unpack_files({"a.zip": bytes(packed)})
    assert list(texts) == ["open.txt"]
    assert problems == ["locked.txt is encrypted; pack it again without a password."]


@pytest.mark.parametrize(
    ("content", "limits", "cause"),
    [
        (zipped({"a": "1", "b": "x\n" * 5000}), Limits(unpacked_bytes=1000), "limit of 1,000 B unpacked"),
        (gzip.compress(b"x\n" * 5000), Limits(unpacked_bytes=1000), "limit of 1,000 B unpacked"),
        (zstandard.compress(b"x\n" * 500_000), Limits(expansion_free_bytes=1000), "500 times its size"),
        (tarred(dict.fromkeys("abcd", "1")), Limits(files=3), "limit of 3 files"),
        (zipped({"a": zipped({"b": zipped({"c": "1"})})}), Limits(nesting=2), "nested deeper"),
        (b"x" * 5000, Limits(line_bytes=1000), "line longer than 1,000 B"),
    ],
    ids=["zip", "gzip", "ratio", "files", "nesting", "line"],
)
def test_a_file_past_a_limit_is_refused_whole(content, limits, cause):
    texts, [problem] = unpack_files({"big": content}, limits)
    assert texts == {}
    assert problem.startswith("big ")
    assert cause in problem


@pytest.mark.parametrize(
    "first", [gzip.compress(b"x\n" * 5000), zipped({"a": "x\n" * 400, "b": "x\n" * 400})]
)
def test_a_refused_file_does_not_lose_the_next(first):
    texts, _ = unpack_files({"big": first, "small.gz": gzip.compress(b"1\n")}, Limits(unpacked_bytes=1000))
    assert texts == {"small": "1\n"}


@pytest.mark.parametrize("pack", [zipped, tarred, lambda files: gzip.compress(tarred(files))])
def test_too_many_files_are_refused_before_most_are_unpacked(pack, monkeypatch):
    written = []
    monkeypatch.setattr(unpacking, "_COUNT_TAR_FROM_FILES", 2)
    monkeypatch.setattr(unpacking, "FileMasker", lambda path: written.append(path) or FileMasker(path))
    archive = pack(dict.fromkeys("abcdefghij", "1") | {".DS_Store": "1"})
    assert "limit of 9 files" in unpack_files({"big": archive}, Limits(files=9))[1][0]
    assert len(written) <= 2
    assert len(unpack_files({"big": archive}, Limits(files=10))[0]) == 10


def test_each_filled_sheet_becomes_a_csv():
    book = workbook({"ssd": [["threads", "tps"], [8, 0.1 + 0.2]], "blank": [], "hdd": [["a,b"]]})
    assert unpack_files({"b.xlsx": book}) == (
        {"b.xlsx/ssd.csv": "threads,tps\n8,0.3\n", "b.xlsx/hdd.csv": '"a,b"\n'},
        [],
    )


def test_damage_anywhere_gives_a_document_or_a_problem():
    chance = random.Random(7)
    files = {"a/x.txt": noise(20), "b.gz": gzip.compress(b"1\n")}
    samples = [zipped(files), tarred(files), tarred(files, "w:xz"), workbook({"S": [["tps"], [1]]})]
    samples += [compress(noise(20).encode()) for compress in COMPRESSORS]
    for _ in range(400):
        damaged = bytearray(chance.choice(samples))
        for _ in range(chance.randrange(3)):
            damaged[chance.randrange(len(damaged))] = chance.randrange(256)
        if chance.random() < 0.5:
            del damaged[chance.randrange(len(damaged)) :]
        texts, problems = unpack_files({"upload": bytes(damaged)})
        assert texts or problems
        assert not any("\0" in text for text in [*texts, *texts.values(), *problems])
