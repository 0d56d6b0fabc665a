"""The commands. The palette, completion and the help are all read from this list."""

from collections.abc import Awaitable, Callable

from turnstile.ui.chat.modes import MEANINGS
from turnstile.ui.chat.onboarding import Onboarding
from turnstile.ui.chat.view import ChatView
from turnstile.ui.commands.command import Command, one_of
from turnstile.ui.commands.conversations import ConversationCommands
from turnstile.ui.commands.reports import ReportCommands
from turnstile.ui.commands.settings import EFFORTS, SettingCommands


def built_in_commands(
    *,
    view: ChatView,
    conversations: ConversationCommands,
    reports: ReportCommands,
    settings: SettingCommands,
    onboarding: Onboarding,
    open_inbox: Callable[[], Awaitable[None]],
) -> list[Command]:
    return [
        Command("clear", "Start a new conversation; this one stays saved", conversations.clear),
        Command("compact", "Summarise the conversation to free the context", conversations.compact, "[FOCUS]"),
        Command("context", "Show what fills the context window", reports.context),
        Command("cost", "Show what was spent and saved", reports.cost),
        Command("model", "Switch the model", settings.model, "[NAME]", settings.complete_model),
        Command("effort", "Set how hard Claude thinks", settings.effort, "[LEVEL]", one_of(EFFORTS)),
        Command("mode", "Set what runs without asking", settings.mode, "[MODE]", one_of(MEANINGS)),
        Command("mcp", "Inspect, add and switch servers", settings.servers),
        Command("tools", "Inspect, switch and run tools", settings.tools),
        Command("permissions", "See the rules and revoke grants", settings.permissions),
        Command("inbox", "Answer the calls that wait in other conversations", open_inbox),
        Command("resume", "Search for an earlier conversation and go on", conversations.resume, "[ID|WORDS]"),
        Command("fork", "Go on in a copy, from now or an earlier prompt", conversations.fork),
        Command("continue", "Go on with a prompt that was stopped", conversations.go_on),
        Command("trace", "Draw the last run as a waterfall", reports.trace, "[all]"),
        Command("sent", "Show the conversation as Claude got it", reports.sent),
        Command("export", "Save the conversation: .md, .json, .jsonl or .csv", reports.export, "[FILE]"),
        Command("copy", "Copy the last answer", reports.copy),
        Command("editor", "Write the prompt in $EDITOR", conversations.write_in_editor),
        Command("theme", "Change the colours, for good", settings.theme, "[NAME]", one_of(settings.themes)),
        Command("login", "Paste an API key", onboarding.ask_for_key),
        Command("endpoint", "Name an Anthropic-compatible endpoint", onboarding.ask_for_endpoint),
        Command("demo", "Take the offline demo", onboarding.take_demo),
        Command("project", "Review this folder's servers, instructions and skills", settings.project),
        Command("quit", "Leave; the conversation is saved", view.app.action_quit),
    ]
