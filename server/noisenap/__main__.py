"""`python -m noisenap`."""

from noisenap.cli import main

if __name__ == "__main__":
    main()
