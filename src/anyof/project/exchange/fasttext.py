"""fastText's training lines."""

from anyof.project.exchange.found import Context, Found, Said, names_of

PREFIX = "__label__"


def read_lines(content: str, context: Context) -> Found:
    found = Found("fastText lines")
    # A label there can hold no space.
    spelling = {"_".join(name.split()): name for name in context.taxonomy.labels}
    for words in filter(None, map(str.split, content.split("\n"))):
        ticks = names_of([word.removeprefix(PREFIX) for word in words if word.startswith(PREFIX)])
        text = " ".join(word for word in words if not word.startswith((PREFIX, "__comment__")))
        if text and (ticks or context.options.empty == "none"):
            found.add(Said(None, text, context.source, None, tuple(spelling.get(name, name) for name in ticks)))
        else:
            found.drop("lines without a label or without a text", None, text)
    found.notes.append(f"If these lists may be incomplete, pass --errors {context.source}=misses.")
    return found
