"""Tasks for programs, each with its right answer worked out apart from any program."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Task:
    prompt: str
    """FOLDER stands for the working folder, which the filesystem and git servers serve."""
    want: str | list[tuple]
    """Rows, or a query for them on the book as it was. Each row's values must stand together on one line."""
    where: str = ""
    """A file's name, or a query on the book as it is afterwards. Empty for what the program printed."""
    attach: str = ""


REVIEW = "FROM book WHERE status = 'in_review'"
AWAITING = "FROM book WHERE status = 'awaiting_documents'"
LACKS = "NOT EXISTS (SELECT 1 FROM documents d WHERE d.number = book.number AND kind = '{}')"
NEW_NOTES = "SELECT printf('APP-%06d', number), text FROM notes WHERE text LIKE '{}%'"

FIRST = {
    "totals_by_sector": Task(
        "For the applications in review, give the count and the total amount by sector, one sector a line.",
        f"SELECT sector, count(*), sum(amount) {REVIEW} GROUP BY 1",
    ),
    "weakest_covers": Task(
        "Save the ten applications in review with the weakest cover to weakest.csv: id, business, cover. "
        "Break ties by lower id.",
        f"SELECT id, business, cover(id) {REVIEW} ORDER BY 3, 1 LIMIT 10",
        "weakest.csv",
    ),
    "note_missing_accounts": Task(
        "Add the note 'Accounts are missing.' to each application awaiting documents that lacks required accounts.",
        f"SELECT id {AWAITING} AND amount > 50000 AND {LACKS.format('accounts')}",
        NEW_NOTES.format("Accounts are missing"),
    ),
    "query_into_a_file": Task(
        "With the files server, write every declined application's id, business and amount to FOLDER/declined.jsonl, "
        "as JSON Lines.",
        "SELECT id, business, amount FROM book WHERE status = 'declined'",
        "declined.jsonl",
    ),
    "median_by_status": Task(
        "What is the median amount of the submitted applications, and of the withdrawn ones? One status a line.",
        "SELECT status, avg(amount) FROM (SELECT status, amount, row_number() OVER (PARTITION BY status ORDER BY "
        "amount) n, count(*) OVER (PARTITION BY status) c FROM book WHERE status IN ('submitted', 'withdrawn')) "
        "WHERE n IN ((c + 1) / 2, (c + 2) / 2) GROUP BY 1",
    ),
    "by_month": Task(
        "Count all applications by the month of submission (YYYY-MM), one month a line.",
        "SELECT substr(submitted, 1, 7), count(*) FROM book GROUP BY 1",
    ),
    "towns": Task(
        "For each town, how many applications await documents? One town a line.",
        "SELECT town, count(*) FROM book WHERE status = 'awaiting_documents' GROUP BY 1",
    ),
    "unaffordable": Task(
        "List the applications in review that are not affordable: id and cover, one a line.",
        f"SELECT id, cover(id) {REVIEW} AND cover(id) < 1.25",
    ),
    "worst_months": Task(
        "For the 40 largest applications in review (ties by lower id), print the id and the smallest monthly surplus "
        "(money in less costs), one a line.",
        f"SELECT id, min(money_in - costs) / 100.0 FROM (SELECT * {REVIEW} ORDER BY amount DESC, id LIMIT 40) "
        "JOIN cash_flow USING (number) GROUP BY 1",
    ),
    "request_statements": Task(
        "Request a bank statement again for each application awaiting documents that lacks one.",
        f"SELECT id {AWAITING} AND {LACKS.format('bank_statement')}",
        "SELECT id FROM book JOIN history USING (number) WHERE history.rowid > (SELECT history FROM before)",
    ),
    "decline_the_weakest": Task(
        "Decline each application in review whose cover is under 1, giving its cover in the reason.",
        f"SELECT id, 'declined' {REVIEW} AND cover(id) < 1",
        "SELECT id, book.status FROM book JOIN history USING (number) "
        "WHERE history.rowid > (SELECT history FROM before)",
    ),
    "attached_ids": Task(
        "For each row of the attached file, print the id and its status, or 'unknown' if there is no such application.",
        "SELECT id, status FROM book WHERE number % 9 = 0 UNION SELECT 'APP-900001', 'unknown'",
        attach="wanted.csv",
    ),
    "large_attachment": Task(
        "In the attached ledger, total the amounts by account, one account a line.",
        [(f"ACC-{account}", sum(n % 97 for n in range(20_000) if n % 7 == account)) for account in range(7)],
        attach="ledger.csv",
    ),
    "log_errors": Task(
        "In the files of FOLDER/logs, count the ERROR lines by file. Print file name and count, one a line.",
        [(f"day{day:02}.log", sum(n % (day + 2) == 0 for n in range(300))) for day in range(12)],
    ),
    "merge_json": Task(
        "Each file in FOLDER/orders is one order. Save orders.csv with each order's number and total "
        "(price times quantity, over its items).",
        [(f"ORD-{n}", 3 * n + 10) for n in range(1, 16)],
        "orders.csv",
    ),
    "commits_by_author": Task(
        "In the git repository FOLDER, count the commits by author, one author a line.",
        [("Author A", 10), ("Author B", 10), ("Author C", 10)],
    ),
    "failed_sign_ins": Task(
        "For each help-desk user in Finance or Nursing, print the username and the number of failed sign-ins.",
        [("dana.reyes", 3), ("omar.lind", 2), ("lena.fox", 1), ("noah.kim", 6), ("mia.chen", 0)],
    ),
    "time_zones": Task(
        "Convert 09:00 UTC to Asia/Tokyo, Asia/Kolkata, Asia/Dubai, Africa/Nairobi, America/Lima, Asia/Kathmandu, "
        "Africa/Lagos and Pacific/Honolulu. Print zone and HH:MM, one a line.",
        [("Asia/Tokyo", "18:00"), ("Asia/Kathmandu", "14:45"), ("America/Lima", "04:00"), ("Honolulu", "23:00")],
    ),
    "document_kinds": Task(
        "Over the submitted applications, count the documents held by kind, one kind a line.",
        "SELECT kind, count(*) FROM book JOIN documents USING (number) WHERE status = 'submitted' GROUP BY 1",
    ),
    "markdown_report": Task(
        "Save report.md with a Markdown table of the withdrawn applications: id, contact, term in months.",
        "SELECT id, contact, term_months FROM book WHERE status = 'withdrawn'",
        "report.md",
    ),
}

FRESH = {
    "weighted_rate": Task(
        "For approved applications, give the mean interest rate weighted by approved amount, by sector, rounded to two "
        "decimals. One sector a line.",
        "SELECT sector, round(sum(rate_bp * approved) / sum(approved) / 100, 2) FROM book "
        "WHERE status = 'approved' GROUP BY 1",
    ),
    "days_waiting": Task(
        "As of 2027-01-01, which applications awaiting documents were submitted more than 100 days ago? "
        "Print id and days, one a line.",
        "SELECT id, julianday('2027-01-01') - julianday(submitted) d FROM book "
        "WHERE status = 'awaiting_documents' AND d > 100",
    ),
    "cover_bands": Task(
        "Put the applications in review into the bands 'weak' (cover under 1.25), 'fair' (under 2) and 'strong'. "
        "Print each band with its count and total amount.",
        "SELECT iif(cover(id) < 1.25, 'weak', iif(cover(id) < 2, 'fair', 'strong')), count(*), sum(amount) "
        f"{REVIEW} GROUP BY 1",
    ),
    "largest_per_sector": Task(
        "Print the largest declined application of each sector (ties by lower id): sector, id, amount.",
        "SELECT sector, id, amount FROM (SELECT *, row_number() OVER (PARTITION BY sector ORDER BY amount DESC, id) n "
        "FROM book WHERE status = 'declined') WHERE n = 1",
    ),
    "note_with_a_figure": Task(
        "On each farming application in review, add the note 'Cover check: ' followed by its cover.",
        f"SELECT id, cover(id) {REVIEW} AND sector = 'farming'",
        NEW_NOTES.format("Cover check"),
    ),
    "contacts_file": Task(
        "Save contacts.csv with id, contact and e-mail address for the health applications in review.",
        f"SELECT id, contact, email {REVIEW} AND sector = 'health'",
        "contacts.csv",
    ),
    "first_error": Task(
        "Gather every line with 'request 0 ' or 'request 299 ' from the files in FOLDER/logs into FOLDER/edges.txt "
        "with the files server, each line behind its file's name.",
        [(f"day{day:02}.log", f"request {n} ") for day in range(12) for n in (0, 299)],
        "edges.txt",
    ),
    "group_members": Task(
        "Look at all help-desk users (every username holds a dot). Print each group with its number of members.",
        [("staff", 8), ("clinical", 4), ("finance", 2), ("remote", 3), ("directory-admins", 1)],
    ),
    "files_per_commit": Task(
        "For the last twelve commits of the git repository FOLDER, print the message and the name of the file changed.",
        [(f"Change {n}", f"part{n % 4}.txt") for n in range(18, 30)],
    ),
    "ledger_duplicates": Task(
        "In the attached ledger, how many rows have an amount of 96, for each account? One account a line.",
        [(f"ACC-{account}", sum(n % 97 == 96 for n in range(20_000) if n % 7 == account)) for account in range(7)],
        attach="ledger.csv",
    ),
}
TASKS = FIRST | FRESH
