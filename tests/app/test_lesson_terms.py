"""The built-in course explains each term of the glossary before it relies on it."""

import html
import re
from dataclasses import replace

from histolearn_app.state.glossary import spellings
from histolearn_app.state.lessons.files import find_lessons

LESSONS, _ = find_lessons()
SPELLINGS = spellings()
TERM = re.compile(rf"(?<![\w-])({'|'.join(map(re.escape, SPELLINGS))})(?!\w)")


def terms_in(markup):
    markup = markup.replace("<mi>χ</mi><mn>2</mn>", " χ² ")
    text = " ".join(html.unescape(re.sub(r"<[^>]+>", " ", markup)).split())
    return {SPELLINGS[form] for form in TERM.findall(text)}


def early_terms(lessons):
    """A page introduces a term by emphasising it. A question cannot lean on its own explanation."""
    known, early = set(), []
    for name, lesson in lessons.items():
        for number, page in enumerate(lesson.pages, 1):
            before, after = [page.title, page.text], []
            if quiz := page.question:
                before += [quiz.text, *quiz.choices, quiz.task]
                after += [quiz.why, quiz.then, quiz.then_live]
            if number == len(lesson.pages):
                after.append(lesson.learned)
            for markup in " . ".join(before), " . ".join(after):
                known |= terms_in(" . ".join(re.findall(r"<em>(.*?)</em>", markup, re.DOTALL)))
                early += [(name, number, term) for term in sorted(terms_in(markup) - known)]
    return early


def test_no_term_is_used_before_the_page_that_introduces_it():
    assert early_terms(LESSONS) == []


def test_a_term_that_comes_too_early_is_found():
    first = LESSONS["the-task"]
    page = replace(first.pages[0], text=first.pages[0].text + "<p>Gradients of <mi>L</mi></p>")
    found = early_terms({"first": replace(first, pages=(page,), learned="")})
    assert found == [("first", 1, "gradient"), ("first", 1, "matrix L")]


def test_the_course_opens_with_no_formula_and_each_lesson_sums_up():
    first = next(iter(LESSONS.values()))
    assert "<math" not in repr(first)
    assert [name for name, lesson in LESSONS.items() if not lesson.learned] == []
