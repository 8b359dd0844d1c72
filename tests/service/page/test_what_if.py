"""The what-if chart, against the API's own answer at each value."""

import re
from itertools import pairwise
from urllib.parse import urlencode

from playwright.sync_api import expect

from tests.service.page.tables import COUNTRIES, SPIKE
from tests.service.page.visits import (
    WOMAN,
    also_in_firefox,
    ask,
    assert_shows,
    bars,
    field,
    first_example,
    readouts,
    ticks,
    vary,
    visiting,
)


def probability_at(server, record, **changed):
    return ask(server, {**record, **changed})["probability"]


def ends_of(readout):
    """The first and last value that a readout names."""
    values = re.split(", with |: ", readout)[0].replace(",", "")
    numbers = [float(number) for number in re.findall(r"[\d.]+", values)]
    return numbers[0], numbers[-1]


@also_in_firefox
def test_a_skewed_number_is_drawn_in_exact_steps(browser, census):
    record = first_example(census)
    with visiting(browser, f"{census.url}/", refusals=()) as page:
        vary(page, "gain")
        steps = {ends_of(text): text for text in readouts(page)}
        assert (min(steps)[0], max(steps)[1]) == (0, 99_999)
        assert all(after[0] == before[1] + 1 for before, after in pairwise(steps))
        for ends, text in steps.items():
            for answer in ask(census, [{**record, "gain": gain} for gain in ends]):
                assert_shows(text, answer["probability"])

        points = page.locator("#what-if-curve polyline").get_attribute("points").split()
        corners = [tuple(map(float, point.split(","))) for point in points]
        assert all(a[0] == b[0] or a[1] == b[1] for a, b in pairwise(corners))

        # The spike is a five-hundredth of the range, and a pointer can still find it.
        assert (
            probability_at(census, record, gain=SPIKE)
            > 0.5
            > probability_at(census, record, gain=5013)
        )
        [place] = [at for at, (low, high) in enumerate(steps) if low <= SPIKE <= high]
        (left, _), (right, _) = corners[2 * place : 2 * place + 2]
        assert right - left > 2
        page.locator("#what-if-curve").hover(position={"x": (left + right) / 2, "y": 100})
        expect(page.locator("#readout")).to_have_text(list(steps.values())[place])
        expect(page.locator("#what-if-caption")).to_contain_text("log scale")


def test_small_probabilities_get_an_axis_of_their_size(browser, census):
    with visiting(browser, f"{census.url}/") as page:
        vary(page, "age")
        highest = max(float(re.search(r"([\d.]+)%", text)[1]) for text in readouts(page))
        top = float(ticks(page, "level")[-1].removesuffix("%"))
        assert highest <= top <= 2.5 * highest < 10
        expect(page.locator("#what-if-curve")).to_contain_text("threshold 50% is above")


def test_every_category_is_shown_with_the_likeliest_first(browser, census):
    record = first_example(census)
    with visiting(browser, f"{census.url}/", refusals=()) as page:
        vary(page, "country")
        shown = {label.removesuffix(" (now)"): figure for label, figure in bars(page).items()}
        assert sorted(shown) == COUNTRIES
        truth = []
        for start in range(0, len(shown), 14):
            records = [{**record, "country": each} for each in list(shown)[start : start + 14]]
            truth += [answer["probability"] for answer in ask(census, records)]
        assert truth == sorted(truth, reverse=True) != sorted(truth)
        for figure, probability in zip(shown.values(), truth, strict=True):
            assert_shows(figure, probability)
        page.locator("#what-if-bars").press("End")
        expect(page.locator("#what-if-bars li").last).to_be_in_viewport()


def test_years_latitudes_and_flags_read_as_a_person_writes_them(browser, wide):
    record = first_example(wide)
    with visiting(browser, f"{wide.url}/", refusals=()) as page:
        vary(page, "year")
        assert ticks(page) == ["2017", "2018", "2019", "2020"]
        assert all(re.match(r"(At|From 20\d\d to) 20\d\d: ", text) for text in readouts(page))

        vary(page, "latitude")
        assert len(set(ticks(page))) == len(ticks(page)) > 2
        assert all(re.fullmatch(r"47\.60\d", tick) for tick in ticks(page))

        vary(page, "smoker")
        expect(page.locator("#what-if-curve")).to_be_hidden()
        shown = {label.removesuffix(" (now)"): figure for label, figure in bars(page).items()}
        assert list(shown) == ["0", "1"]
        for value, figure in shown.items():
            assert_shows(figure, probability_at(wide, record, smoker=int(value)))


def test_a_date_is_read_out_by_the_day(browser, wide):
    record = first_example(wide)
    with visiting(browser, f"{wide.url}/", refusals=()) as page:
        vary(page, "joined")
        expect(page.locator("#readout")).to_contain_text(f"At {record['joined']}")
        assert all(re.fullmatch(r"202[12]-\d\d", tick) for tick in ticks(page))
        for key in ("Home", "ArrowRight", "End"):
            page.locator("#what-if-curve").press(key)
            text = page.locator("#readout").inner_text()
            day = re.match(r"At (\d{4}-\d\d-\d\d): ", text)[1]
            assert_shows(text, probability_at(wide, record, joined=day))


def test_an_odd_title_is_warned_of_and_the_age_curve_lets_it_follow(browser, server):
    with visiting(browser, f"{server.url}/") as page:
        page.get_by_label("Start from an example").select_option("Man alone, third class")
        for title, age in (("Master", "60"), ("Mr", "4")):
            field(page, "Title").select_option(title)
            field(page, "Age").fill(age)
            warning = re.compile(f"no {title} aboard was {age}")
            expect(field(page, "Title")).to_have_accessible_description(warning)

        man = {**WOMAN, "sex": "male", "fare": 8.05, "embarked": "S"}
        vary(page, "Age")
        expect(page.locator("#what-if-note")).to_contain_text("Title follows Age")
        texts = readouts(page)
        assert any(text.startswith("From 15 ") for text in texts)
        for text in texts:
            age = sum(ends_of(text)) / 2
            title = "Master" if age < 15 else "Mr"
            assert f"with Title {title}:" in text
            assert_shows(text, probability_at(server, man, age=age, title=title))


def test_the_what_if_says_what_else_changes(browser, server):
    with visiting(browser, f"{server.url}/") as page:
        note = page.locator("#what-if-note")
        vary(page, "Class")
        expect(note).to_have_text("Everything else stays as in the form.")

        field(page, "Fare").fill("")
        expect(note).to_contain_text("Fare changes too, since it is not given")
        expect(note).not_to_contain_text("Everything else")
        figure = bars(page)["First, with Fare 60.2875"]
        assert_shows(figure, probability_at(server, WOMAN, pclass=1, fare=None))

        vary(page, "Sex")
        expect(note).to_contain_text("Title follows Sex where Miss would contradict it")
        figure = bars(page)["male, with Title Mr"]
        assert_shows(figure, probability_at(server, WOMAN, sex="male", title="Mr", fare=None))


def test_the_card_of_changes_and_the_what_if_let_the_title_follow_alike(browser, server):
    man = {**WOMAN, "sex": "male", "age": 30, "fare": 13, "pclass": 2, "title": "Mr"}
    with visiting(browser, f"{server.url}/#{urlencode(man)}", refusals=()) as page:
        vary(page, "Sex")
        card = {text.split()[1]: text for text in page.locator("#changes li").all_inner_texts()}
        assert sorted(card) == ["Age", "Sex"]

        woman = probability_at(server, man, sex="female", title="Mrs")
        assert "female rather than male, and so Title were Mrs rather than Mr" in card["Sex"]
        assert f"probability of {woman:.1%}" in card["Sex"]
        assert_shows(bars(page)["female, with Title Mrs"], woman)

        vary(page, "Age")
        age = float(card["Age"].split()[3])
        boy = probability_at(server, man, age=age, title="Master")
        assert "and so Title were Master rather than Mr" in card["Age"]
        assert f"probability of {boy:.1%}" in card["Age"]
        [step] = [text for text in readouts(page) if ends_of(text)[0] < age <= ends_of(text)[1]]
        assert "with Title Master" in step
        assert_shows(step, boy)

        vary(page, "Title")
        assert set(bars(page)) == {"Mr (now)", "Other"}

        # A Miss may be of any age, so she stays one, and the curve passes through her own answer.
        page.get_by_label("Start from an example").select_option("Young woman, third class")
        field(page, "Age").fill("40")
        vary(page, "Age")
        expect(page.locator("#what-if-note")).to_have_text("Everything else stays as in the form.")
        assert_shows(page.locator("#readout").inner_text(), probability_at(server, WOMAN, age=40))
