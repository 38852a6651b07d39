"""Which answers say the same thing."""

from collections.abc import Sequence

from cuaderno.notebook.checking.guards import alterations
from cuaderno.text.terms import likeness, terms_of

_SAME_WORDING = 0.6


def group(question: str, answers: Sequence[str], language: str | None, by_meaning: bool) -> list[int]:
    """Each answer's group, numbered from the largest. An answer joins the first group whose founder it matches."""
    asked = {term.key for term in terms_of(question, language)}
    offers_options = not {"o", "u", "or"}.isdisjoint(question.lower().split())
    terms = [terms_of(answer, language) for answer in answers]
    # Answers repeat the question's words, so only the rest tells them apart.
    said = [{(term.key, term.negated) for term in own if term.key not in asked or term.negated} for own in terms]
    exact = [{term.key for term in own if term.kind != "word"} for own in terms]
    echoed = [[term.key for term in own if term.key in asked] for own in terms]

    def same(first: int, second: int) -> bool:
        if answers[first].casefold().rstrip(". ") == answers[second].casefold().rstrip(". "):
            return True
        if exact[first] - exact[second] and exact[second] - exact[first]:  # each has its own number or name
            return False
        if exact[first] == exact[second] and {"number", "name"} & set(alterations(terms[first], [terms[second]])):
            return False  # the same ones, swapped
        # To "A or B?", the answers differ only in which of the question's words they repeat, or in what order.
        mine, theirs = echoed[first], echoed[second]
        if (offers_options or not by_meaning) and set(mine) - set(theirs) and set(theirs) - set(mine):
            return False
        if not by_meaning:
            if not (said[first] and said[second]):
                return mine == theirs and said[first] == said[second]
            return (
                exact[first] - asked == exact[second] - asked and likeness(said[first], said[second]) >= _SAME_WORDING
            )
        from cuaderno.notebook.checking.entailment import judge

        both = [judge(f"{question} {answers[a]}", answers[b]) for a, b in ((first, second), (second, first))]
        # One may add detail to the other, so long as neither gainsays it.
        return max(way.entailment for way in both) > 0 > max(way.contradiction for way in both)

    groups: list[list[int]] = []
    for index in range(len(answers)):
        if home := next((members for members in groups if same(members[0], index)), None):
            home.append(index)
        else:
            groups.append([index])
    numbers = {
        index: number for number, members in enumerate(sorted(groups, key=len, reverse=True)) for index in members
    }
    return [numbers[index] for index in range(len(answers))]
