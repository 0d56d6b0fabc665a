from argparse import Namespace

from turnstile.cli.parser import command_parser, shared_options


def version(_: Namespace) -> int:
    from importlib import metadata

    print("turnstile", metadata.version("turnstile-host"))
    return 0


def completion(args: Namespace) -> int:
    import shtab

    print(shtab.complete(command_parser(shared_options())[0], args.shell))
    return 0
