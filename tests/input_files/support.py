"""Short ways to upload a file through the console's own forms."""

import csv
import io

from tests.console.support import page
from tests.support import HOUSE, ORG

HEADER = "Номер ЛС;Тип лицевого счета;ФИАС дома;Общая площадь;Фамилия;Имя"


def row(number, area="45,5", surname="Иванов"):
    return f"{number};ЛС УО;{HOUSE};{area};{surname};Ян"


def lines(*rows):
    return "\n".join(rows).encode()


def filled(response, action, **typed):
    """The address and fields of the form that posts there. `typed` goes by label or by name."""
    posting = (each for each in page(response).forms if each.method == "POST")
    (form,) = (n for n in posting if n.get("action").partition("?")[0] == action)
    fields = [(name, value) for name, value in form.form_values()]
    for label, value in typed.items():
        ids = form.xpath(".//label[starts-with(normalize-space(), $label)]/@for", label=label)
        field = form.get_element_by_id(ids[0]) if ids else form.inputs[label]
        index = [n for n in form.inputs if n.name == field.name].index(field)
        places = [n for n, (name, _) in enumerate(fields) if name == field.name]
        if places:
            fields[places[index]] = (field.name, value)
        else:
            fields.append((field.name, value))
    data = {}
    for name, value in fields:
        data.setdefault(name, []).append(value)
    return form.get("action"), data


def post(client, response, action, **typed):
    address, data = filled(response, action, **typed)
    return client.post(address, data=data, follow_redirects=True)


def upload(client, content, name="in.csv", org=ORG, operation=""):
    """Returns the page that the file leads to."""
    address, data = filled(client.get("/files"), "/files")
    data |= {"org": org, "operation": operation, "file": (io.BytesIO(content), name)}
    return client.post(address, data=data, follow_redirects=True)


def answer(client, response, **typed):
    return post(client, response, "/files/read", **typed)


def confirm(client, response, **typed):
    return post(client, response, "/files/confirm", **typed)


def send(client, content, *more, **options):
    return confirm(client, upload(client, content, *more, **options))


def address(response):
    return response.request.path.removesuffix("/reading")


def counts(response):
    """The tiles that are not zero."""
    tiles = page(response).xpath("//dl[contains(@class, 'tiles')]/div")
    found = {each[0].text_content(): int(each[1].text_content()) for each in tiles}
    return {name: count for name, count in found.items() if count}


def changes(response):
    rows = page(response).xpath("//table[contains(@class, 'changes')]/tbody/tr")
    return [tuple(" ".join(cell.text_content().split()) for cell in each) for each in rows]


def failed(client, response):
    content = client.get(f"{address(response)}/failed.csv").data.decode("utf-8-sig")
    return list(csv.reader(io.StringIO(content), delimiter=";"))


def keys(relay):
    return [each.key for each in relay.results()]
