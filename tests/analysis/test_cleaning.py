import pytest

from olclassify.analysis.cleaning import clean

LINE = "The frond of this fern is found in the shade of the rocks by the stream.\n"


def test_credits_and_stamps_go_and_the_sentence_stays():
    credit = "Digitized by the Internet Archive\nin 2010 with funding from\nA Seminary Library\n"
    credit += "\nhttp://www.archive.org/details/ferns\n"
    pages = (LINE * 40 + "Digitized by VjOOQIC\n") * 9 + "Digitized by\n\nGoogk\n"
    cleaned = clean(credit + pages + "The herbarium was digitized by volunteers.\n" + credit)
    assert cleaned.split() == (LINE * 360 + "The herbarium was digitized by volunteers.").split()


def test_googles_notice_goes_despite_its_ocr_errors():
    notice = "This is a digital copy of a book that was presei-ved by Google\n\nUsage guidelines\n"
    notice += "\nat |http: //books .google .com/I\n"
    assert clean(notice + LINE).strip() == LINE.strip()


def test_line_end_hyphens_are_joined_even_across_a_page():
    text = "hea- \nven and ho¬\nliness in New-\nYork, the Spi-\n\n12\n\nrit"
    assert clean(text) == "heaven and holiness in New-\nYork, the Spirit"


def test_any_line_ending():
    assert clean("her-\rba-\r\nrium") == "herbarium"


def test_running_heads_go_with_their_misreadings():
    heads = [f"{n} NOTES ON MOSSES," if n % 2 else f"NOTES ON MOSSES. {n}" for n in range(10, 20)] + [
        "NOTIS ON MOSSES. 20"
    ]
    assert clean("".join(f"{LINE}\n{head}\n\n" for head in heads)).split() == (LINE * 11).split()


def test_the_speakers_of_a_play_stay():
    assert clean(f"HAMLET.\n{LINE}" * 10).count("HAMLET") == 10


@pytest.mark.parametrize("mark", ["BV A501 .NA 1836a", "QK524 .G7", "QK\n524", "Class QK 524", "Ferns. QK524.G7 1890"])
def test_a_call_number_in_the_front_matter_goes(mark):
    cleaned = clean(f"Library\n{mark}\n\nA.D. 1836\n{LINE}")
    assert "QK" not in cleaned
    assert "BV" not in cleaned
    assert LINE in cleaned


def test_entities_are_read_and_ampersands_are_not():
    assert clean("salt &amp; pepper, &c. &notes") == "salt & pepper, &c. &notes"


def test_the_long_s_is_mended_only_where_a_book_has_the_habit():
    old = "The fpore cafes of thefe ferns fhould be found firft on the left of the fhaded rootftock."
    assert clean(old) == "The spore cases of these ferns should be found first on the left of the shaded rootstock."
    assert clean("Such fame should come first, and the fee after.") == "Such fame should come first, and the fee after."


def test_a_price_list_at_the_back_goes_but_a_book_about_prices_stays():
    offer = "Poems by Another Hand. Crown 8vo, cloth, 5s. ; morocco, 21s.\n"
    assert "morocco" not in clean(LINE * 300 + offer * 20)
    assert LINE * 299 in clean(LINE * 300 + offer * 20)
    assert clean(offer * 300).count("morocco") == 300
    assert clean(LINE * 300 + "Wheat then rose to 40s. the quarter\n" * 20).count("Wheat") == 20
