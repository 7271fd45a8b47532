"""One scripted policy for each task type. Each reads the instruction and the page from errand's output alone."""

import datetime
import math
import re
from collections.abc import Callable

from tools import Line, Page, Stuck

Policy = Callable[[Page], None]
POLICIES: dict[str, Policy] = {}


def plays(*tasks: str) -> Callable[[Policy], Policy]:
    def register(policy: Policy) -> Policy:
        POLICIES.update(dict.fromkeys(tasks, policy))
        return policy

    return register


def listed(text: str) -> list[str]:
    return [] if text == "nothing" else text.split(", ")


# Buttons, links and shapes


@plays("click-button")
def button(p: Page) -> None:
    p.submit(*p.read(r'the "(.*?)" button'))


@plays("click-button-sequence")
def buttons(p: Page) -> None:
    for name in p.read(r"button (\w+), then click button (\w+)"):
        p.submit(name)


@plays("click-link")
def link(p: Page) -> None:
    p.click(p.one("clickable", *p.read(r'link "(.*?)"')))


@plays("ascending-numbers")
def ascending(p: Page) -> None:
    """After the first click the numbers are hidden, and only their places are left."""
    places = [place(line) for line in sorted(p.all("clickable"), key=lambda line: int(line.name))]
    for spot in places:
        p.click(min(p.all("clickable"), key=lambda line: math.dist(place(line), spot)))


@plays("click-color")
def colour(p: Page) -> None:
    (word,) = p.read(r"Click on the (\w*) ?colored box")
    boxes = p.all("clickable")
    wanted = word or boxes.pop(0)["color"]
    p.click(next(box for box in boxes if box["color"] == wanted))


def place(line: Line) -> tuple[int, int]:
    x, y = re.findall(r" at=(-?\d+),(-?\d+)", line.states)[0]
    return int(x), int(y)


@plays("grid-coordinate")
def grid(p: Page) -> None:
    x, y = map(int, p.read(r"\((-?\d),(-?\d)\)"))
    points = sorted(p.all("clickable"), key=place)
    p.click(points[(x + 2) * 5 + 2 - y])


@plays("click-pie")
def pie(p: Page) -> None:
    (name,) = p.read(r'labeled "(.*?)"')
    p.click(p.one("clickable", "+"))
    label = place(p.one("clickable", name))
    p.click(min(p.all(icon="slice"), key=lambda line: math.dist(place(line), label)))


# Tabs, collapsibles, dialogs, menus and trees


@plays("click-tab")
def tab(p: Page) -> None:
    p.click(p.one("tab", *p.read(r"Click on (Tab #\d)")))


@plays("click-tab-2", "click-tab-2-hard", "click-collapsible-2")
def link_in_a_section(p: Page) -> None:
    (name,) = p.read(r'link "(.*?)"')
    for section in p.all("tab"):
        if not p.all("clickable", name):
            p.click(section)
    p.click(p.one("clickable", name))


@plays("click-collapsible")
def collapsible(p: Page) -> None:
    p.click(p.one("tab"))
    p.submit()


@plays("click-dialog")
def dialog(p: Page) -> None:
    p.submit("Close")


@plays("click-dialog-2")
def dialog_button(p: Page) -> None:
    (name,) = p.read(r'labeled "(.*?)"')
    p.submit("Close" if name == "x" else name)


@plays("click-menu")
def menu(p: Page) -> None:
    *path, last = p.lines[0].name.removeprefix("Select ").split(">")
    for name in path:
        p.hover(p.one("menuitem", name))
    p.click(p.one("menuitem", last))


@plays("navigate-tree")
def tree(p: Page) -> None:
    (name,) = p.read(r'named "(.*?)"')
    while not p.all("clickable", name):
        p.click(p.one("clickable", icon="expandable"))
    p.click(p.one("clickable", name))


# Choices


@plays("click-checkboxes", "click-checkboxes-large", "click-option")
def toggles(p: Page) -> None:
    if names := listed(*p.read(r"Select (.*?) and click Submit")):
        p.fill(*((p.one("checkbox radio", name), "true") for name in names))
    p.submit()


@plays("choose-list", "click-scroll-list")
def options(p: Page) -> None:
    p.select(p.one("combobox listbox"), *listed(*p.read(r"Select (.*?) from the")))
    p.submit()


def suggestions(p: Page, field: Line, text: str) -> list[Line]:
    known = {line.ref for line in p.lines}
    p.type(field, text)
    return [line for line in p.all() if line.ref not in known]


@plays("use-autocomplete")
def autocomplete(p: Page) -> None:
    start, end = p.read(r'starts with "(.*?)"(?: and ends with "(.*?)")?')
    p.click(next(line for line in suggestions(p, p.one("textbox"), start) if line.name.startswith(start) and line.name.endswith(end or "")))
    p.submit()


def pick_date(p: Page, field: Line, text: str) -> None:
    day = datetime.datetime.strptime(text, "%m/%d/%Y")
    p.click(field)
    while (shown := datetime.datetime.strptime(" ".join(p.read(r"([A-Z][a-z]+) (20\d\d)\b")), "%B %Y")) != day.replace(day=1):
        p.click(p.one("", "Prev" if shown > day else "Next"))
    p.click(p.one("link", str(day.day)))


@plays("choose-date")
def date_picker(p: Page) -> None:
    pick_date(p, p.one("textbox"), *p.read(r"Select (\S+) as"))
    p.submit()


def slide(p: Page, handle: Line, goal: int) -> None:
    """These sliders tell their value only in the text beside them."""
    p.click(handle)
    while (now := int(p.after(next(line for line in p.lines if line.ref == handle.ref))[0].name)) != goal:
        if p.press("ArrowRight" if now < goal else "ArrowLeft").startswith("unchanged"):
            raise Stuck("the slider does not move")


@plays("use-slider", "use-slider-2")
def sliders(p: Page) -> None:
    for handle, goal in zip(p.all(icon="slider"), re.findall(r"-?\d+", p.lines[0].name), strict=True):
        slide(p, handle, int(goal))
    p.submit()


@plays("use-spinner")
def spinner(p: Page) -> None:
    goal = int(*p.read(r"Select (-?\d+)"))
    arrow = p.one("button", icon="up" if goal > 0 else "down")
    for _ in range(abs(goal)):
        p.click(arrow)
    p.submit()


# Text


@plays("enter-text", "enter-text-dynamic")
def text(p: Page) -> None:
    p.type(p.one("textbox"), p.read(r'Enter "(.*?)"')[0])
    p.submit()


@plays("focus-text")
def focus(p: Page) -> None:
    p.click(p.one("textbox"))


@plays("enter-password")
def password(p: Page) -> None:
    (word,) = p.read(r'password "(.*?)"')
    p.fill(*((field, word) for field in p.all("textbox")))
    p.submit()


@plays("enter-date")
def date(p: Page) -> None:
    month, day, year = p.read(r"(\d+)/(\d+)/(\d+)")
    p.type(p.one("textbox"), f"{year}-{month}-{day}")
    p.submit()


@plays("enter-time")
def time(p: Page) -> None:
    p.type(p.one("textbox"), datetime.datetime.strptime(p.read(r"(\d+:\d+ [AP]M)")[0], "%I:%M %p").strftime("%H:%M"))
    p.submit()


@plays("copy-paste", "copy-paste-2")
def copy_and_paste(p: Page) -> None:
    (ordinal,) = p.read(r"Copy the text (?:from the (\d))?")
    empty = next(field for field in p.all("textbox") if not field["value"])
    p.click([field for field in p.all("textbox") if field["value"]][int(ordinal or 1) - 1])
    p.press("ControlOrMeta+a")
    p.press("ControlOrMeta+c")
    p.click(empty)
    p.press("ControlOrMeta+v")
    p.submit()


@plays("scroll-text")
def last_word(p: Page) -> None:
    area, field = p.all("textbox")
    p.type(field, area["value"].split()[-1].strip("."))
    p.submit()


@plays("scroll-text-2")
def scroll(p: Page) -> None:
    p.scroll(p.one("textbox"), *p.read(r"to the (top|bottom)"))
    p.submit()


@plays("read-table")
def table(p: Page) -> None:
    (key,) = p.read(r"value of (.*?) into")
    p.type(p.one("textbox"), next(line.name.split(" | ")[1] for line in p.lines if line.name.startswith(key + " | ")))
    p.submit()


RGB = {"red": "(230, 0, 0)", "orange": "(255, 153, 0)", "yellow": "(255, 255, 0)", "green": "(0, 138, 0)", "blue": "(0, 102, 204)", "purple": "(153, 51, 255)"}


@plays("text-editor")
def rich_text(p: Page) -> None:
    word, style = p.read(r"(?:give|make) (?:everything|the text (\S+)) the (?:style|color) (\w+)")
    editor = p.one("textbox")
    p.click(editor)
    if word:
        p.press("Control+Home")
        for key in ["ArrowRight"] * editor["value"].index(word) + ["Shift+ArrowRight"] * len(word):
            p.press(key)
    else:
        p.press("ControlOrMeta+a")
    if tool := {"bold": "bold", "italics": "italic", "underlined": "underline"}.get(style):
        p.click(p.one("button", icon=tool))
    else:
        p.click(p.one("clickable", icon="picker"))
        p.click(p.one("clickable", color=RGB[style]))
    p.submit()


@plays("terminal")
def terminal(p: Page) -> None:
    (extension,) = p.read(r"file (?:ending with the extension (\.[\w.]+)|that has no)")
    p.type(p.one("textbox"), "ls", submit=True)
    files = p.read(r'\bls (?:class="[^"]*" )?(.*?) user\$')[0].split()
    p.type(p.one("textbox"), "rm " + next(name for name in files if (name.endswith(extension) if extension else "." not in name)), submit=True)


# Dragging


@plays("drag-box")
def box(p: Page) -> None:
    p.drag(p.one("", "s"), p.one("", "L"))
    p.submit()


@plays("drag-items")
def reorder(p: Page) -> None:
    name, where = p.read(r"Drag (\S+) (.*?)\.")
    items = p.all("clickable")
    now = [item.name for item in items].index(name)
    number = int((re.findall(r"\d", where) or [1])[0])
    goals = {"top": 0, "bottom": len(items) - 1, "up": now - 1, "down": now + 1}
    p.drag(items[now], items[next((goal for word, goal in goals.items() if word in where.split()), number - 1)])


@plays("drag-sort-numbers")
def sort(p: Page) -> None:
    for index, item in enumerate(sorted(p.all("clickable"), key=lambda line: int(line.name))):
        if (there := p.all("clickable")[index]).ref != item.ref:
            p.drag(item, there)
    p.submit()


# Forms and small applications


@plays("login-user")
def login(p: Page) -> None:
    name, word = p.read(r'username "(.*?)" and the password "(.*?)"')
    p.fill((p.one("textbox", "Username"), name), (p.one("textbox", "Password"), word))
    p.submit("Login")


@plays("multi-layouts", "multi-orderings")
def unlabelled_form(p: Page) -> None:
    values = dict(zip(["genre", "director", "year"], p.read(r"for (.*?) movies directed by (.*?) from year (\d+)"), strict=True))
    values["date"] = values["year"]
    p.fill(*((field, next(value for key, value in values.items() if key in field.name.lower())) for field in p.all("textbox")))
    p.click(p.all("button clickable")[-1])


@plays("search-engine")
def search(p: Page) -> None:
    query, rank = p.read(r'enter "(.*?)".*? the (\d+)\w\w search result')
    page, index = divmod(int(rank) - 1, 3)
    p.type(p.one("textbox"), query)
    p.submit("Search")
    if page:
        p.click(p.one("link", str(page + 1)))
    p.click(p.all("link")[index])


@plays("phone-book")
def phone_book(p: Page) -> None:
    name, kind = p.read(r"Find (\S+) in .*? their (\w+)")
    while not any(line.role == "heading" and line.name == name for line in p.lines):
        p.click(p.one("link", ">"))
    p.click(p.after(next(line for line in p.lines if line.name.lower() == kind + ":"))[0])


@plays("social-media")
def feed(p: Page) -> None:
    user, action = p.read(r'user (@\w+), click on the "(.*?)"')
    post = next(line for line in p.lines[1:] if user in line.name.split())
    icons = {line["icon"]: line for line in reversed(p.after(post))}
    if action.lower() in icons:
        p.click(icons[action.lower()])
        return
    p.click(icons["more"])
    p.click(next(line for line in p.all() if line.name.startswith(action)))


@plays("email-inbox")
def inbox(p: Page) -> None:
    task = p.lines[0].name
    p.click(p.one("clickable", *p.read(r"email by (\S+)")))
    if "reply" in task:
        p.click(p.one("", "Reply"))
        p.type(p.all("textbox")[-1], re.findall(r'"(.*)"', task)[0])
        p.click(p.one(icon="send"))
    elif "forward" in task:
        p.click(p.one("", "Forward"))
        p.type(p.one("textbox"), task.split()[-1].rstrip("."))
        p.click(p.one(icon="send"))
    else:
        p.click(p.one(icon="trash" if "trash" in task else "star"))


@plays("book-flight")
def flight(p: Page) -> None:
    best, origin, destination, day = p.read(r"Book the (\w+) one-way flight from: (.*?) to: (.*?) on ([\d/]+)")
    for label, town in ("From:", origin), ("To:", destination):
        p.click(next(line for line in suggestions(p, p.one("textbox", label), town) if town in line.name))
    pick_date(p, p.one("textbox", "Departure Date"), day)
    p.submit("Search")
    offers = [line for line in p.all("button") if "$" in line.name]
    if best == "cheapest":
        costs = [int(offer.name.split("$")[1]) for offer in offers]
    else:
        costs = [int(hours) * 60 + int(minutes) for hours, minutes in re.findall(r"(\d+)h (\d+)m", p.read("(.*)")[0])]
    p.click(offers[costs.index(min(costs))])
