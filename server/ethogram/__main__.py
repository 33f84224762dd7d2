import atexit
import gc
import sys


def run() -> None:
    gc.set_threshold(50_000)  # at the default, collecting takes a tenth of the start-up
    atexit.register(gc.freeze)  # and as much again at the end, when the system frees everything anyway
    if sys.argv[1:] == ["handbook-hook"]:  # it starts after every edit, and click's import would double its time
        from ethogram.hook import main as answer_hook

        answer_hook()
    else:
        from ethogram.cli import main

        main()


if __name__ == "__main__":
    run()
