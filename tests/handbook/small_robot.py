"""A project whose settings change their names on the way."""

ROBOT = {
    "robot/__init__.py": "",
    "robot/cli.py": """
        import argparse
        from .build import build

        def main():
            parser = argparse.ArgumentParser()
            parser.add_argument("--top-speed", type=float)
            parser.add_argument("--name")
            args = parser.parse_args()
            build(args.name, ceiling=args.top_speed)
    """,
    "robot/build.py": """
        from .motor import Motor

        def tidy(value):
            return value

        def build(name, **options):
            print(tidy(name))
            return Motor(**options)
    """,
    "robot/motor.py": """
        from .build import tidy

        class Motor:
            def __init__(self, ceiling=2.0, label=""):
                self._cap = tidy(ceiling)
                self._label = label

            @property
            def cap(self):
                return self._cap

            def drive(self, speed):
                return min(speed, self.cap)

            def describe(self):
                print(self._label)
    """,
}
