"""SQL text as a tree whose parts know simpler forms, so that a failing query can be shrunk."""


class Fragment:
    """`template` with a part for each {}. Parts and simpler forms are text or Fragments."""

    def __init__(self, template, *parts, simpler=()):
        self.template, self.parts, self.simpler = template, parts, simpler

    def __str__(self):
        return self.template.format(*map(str, self.parts))


def optional(template, *parts):
    return Fragment(template, *parts, simpler=[""])


def listed(separator, parts):
    """The parts with a separator between them. Any but one may be dropped."""
    if len(parts) == 1:
        return parts[0]
    first, rest = parts[0], listed(separator, parts[1:])
    return Fragment(f"{{}}{separator}{{}}", first, rest, simpler=[first, rest])


def _simplifications(fragment):
    """Each tree that differs from `fragment` by one simpler form, the largest steps first."""
    if not isinstance(fragment, Fragment):
        return
    yield from fragment.simpler
    for index, part in enumerate(fragment.parts):
        for smaller in _simplifications(part):
            parts = (*fragment.parts[:index], smaller, *fragment.parts[index + 1 :])
            forms = [smaller if form is part else form for form in fragment.simpler]
            yield Fragment(fragment.template, *parts, simpler=forms)


def shrink(fragment, still_fails):
    """The shortest text found for which `still_fails` holds. It also gets invalid queries."""
    tried = set()
    while True:
        for candidate in _simplifications(fragment):
            text = str(candidate)
            if len(text) < len(str(fragment)) and text not in tried:
                tried.add(text)
                if still_fails(text):
                    fragment = candidate
                    break
        else:
            return str(fragment)
