"""The `onward` command."""


def main() -> None:
    from onward.cli.main import run

    run()


if __name__ == "__main__":
    main()
