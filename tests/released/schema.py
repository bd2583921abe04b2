"""Compares JSON reports with a release's report.schema.

Each line of a schema has the name of an object, a key, and the forms of its value between bars. A
form is a JSON literal, one of TYPES, an object's name, or such a name in brackets for a list. Keys
that the schema lacks are allowed.
"""

import json

TYPES = {
    "number": lambda value: type(value) is int and value >= 0,
    "boolean": lambda value: type(value) is bool,
    "text": lambda value: type(value) is str,
    "address": lambda value: type(value) is str and value[:2] == "0x" and int(value, 16) >= 0,
}


class Schema:
    """Collects the problems of the objects visited, and the forms that none of them had."""

    def __init__(self, path):
        self.objects, self.unseen, self.problems = {}, set(), []
        with open(path, encoding="utf-8") as file:
            rows = [line.split(None, 2) for line in file if line.strip() and line[0] != "#"]
        for name, key, text in rows:
            forms = [form.strip() for form in text.split("|")]
            self.objects.setdefault(name, {}).setdefault(key, []).extend(forms)
            self.unseen.update((name, key, form) for form in forms)

    def has_form(self, value, form):
        if form in TYPES:
            return TYPES[form](value)
        if form in self.objects:
            return type(value) is dict
        if form[0] == "[":
            return type(value) is list and all(type(item) is dict for item in value)
        return json.dumps(value) == form

    def visit_object(self, value, name, place):
        for key in self.objects[name]:
            if key in value:
                self.visit_value(value[key], name, key, f"{place}.{key}")
            else:
                self.problems.append(f"{place}.{key} is missing")

    def visit_value(self, value, name, key, place):
        forms = self.objects[name][key]
        form = next((form for form in forms if self.has_form(value, form)), None)
        if form is None:
            self.problems.append(f"{place} is {json.dumps(value)}, not {' or '.join(forms)}")
        elif form in self.objects:
            self.visit_object(value, form, place)
        elif form[0] == "[":
            for index, item in enumerate(value):
                self.visit_object(item, form[1:-1], f"{place}[{index}]")
        # An empty list shows nothing of its items.
        if value != []:
            self.unseen.discard((name, key, form))
