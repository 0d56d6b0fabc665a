async def frame(user):
    """The lines of the topmost box on the screen, the card or a dialog, once it is laid out."""
    await user.pilot.pause()
    screen = user.screen
    top = screen.rfind("\n", 0, screen.index("╭")) + 1
    return screen[top : screen.index("╯", top) + 1]
