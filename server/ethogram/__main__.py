import sys


def run() -> None:
    if sys.argv[1:] == ["handbook-hook"]:  # it starts after every edit, and click's import would double its time
        from ethogram.hook import main as answer_hook

        answer_hook()
    else:
        from ethogram.cli import main

        main()


if __name__ == "__main__":
    run()
