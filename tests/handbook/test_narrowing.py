"""A call on a value whose class has been tested goes to that class."""

import pytest

PYTHON = "class Cat:\n    def speak(self): ...\nclass Dog:\n    def speak(self): ...\nclass Home:\n    pet: Cat\n"
SCRIPT = "class Cat { speak() {} }\nclass Dog { speak() {} }\n"


def called(make, name, code):
    links = make({name: code}, git=False).handbook.trace_symbol("use", "callees")["links"]
    return {link["symbol"] for link in links if link["symbol"].endswith("speak")}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("if isinstance(pet, Dog):\n        pet.speak()", "Dog"),
        ("if isinstance(home.pet, Dog) and home:\n        home.pet.speak()", "Dog"),
        ("return isinstance(pet, Dog) and pet.speak()", "Dog"),
        ("return not isinstance(pet, Dog) or pet.speak()", "Dog"),
        ("return pet.speak() if isinstance(pet, Dog) else 0", "Dog"),
        ("if not isinstance(pet, Dog):\n        return\n    pet.speak()", "Dog"),
        ("assert isinstance(pet, Dog)\n    pet.speak()", "Dog"),
        ("match pet:\n        case Dog():\n            pet.speak()", "Dog"),
        ("if isinstance(pet, Dog):\n        pass\n    else:\n        pet.speak()", "Cat"),
        ("if isinstance(pet, Dog):\n        return\n    pet.speak()", "Cat"),
        ("if isinstance(pet, Dog) or home:\n        pet.speak()", "Cat"),
        ("if home:\n        assert isinstance(pet, Dog)\n    pet.speak()", "Cat"),
        ("if isinstance(pet, Dog):\n        if home:\n            pet = Cat()\n        pet.speak()", "Cat"),
    ],
)
def test_python(make, body, expected):
    assert called(make, "a.py", f"{PYTHON}def use(pet: Cat, home: Home):\n    {body}\n") == {f"{expected}.speak"}


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("if (pet instanceof Dog) { pet.speak() }", "Dog"),
        ("if (!(pet instanceof Dog)) throw new Error(); pet.speak()", "Dog"),
        ("if (pet instanceof Dog) {} pet.speak()", "Cat"),
    ],
)
def test_typescript(make, body, expected):
    assert called(make, "a.ts", f"{SCRIPT}function use(pet: Cat) {{ {body} }}\n") == {f"{expected}.speak"}


def test_the_field_that_holds_a_narrowed_value_is_still_read(make):
    code = PYTHON + "def use(home: Home):\n    if isinstance(home.pet, Dog):\n        home.pet.speak()\n"
    links = make({"a.py": code}, git=False).handbook.trace_symbol("Home.pet", "readers")["links"]
    assert {line for link in links for line in (link["line"], *link.get("also", ()))} == {8, 9}
