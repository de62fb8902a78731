# yaml-language-server: $schema=schema/jobs.schema.json
#
# The recurring work of the small customer app in examples/crm. The app makes its own sample data on first use.
# Each of the daily jobs does all that is outstanding, so they are `cumulative`: a run makes up for missed days.

timezone: Europe/Berlin
keep: 90d

databases:
  crm: examples/data/crm.db

defaults:
  cwd: examples
  timeout: 10m

# Jobs that an app inserts with SQL can call these, and nothing else.
tasks:
  open-database:
    python: crm.database:prepare
  draft-invoices:
    python: crm.subscriptions:draft_invoices
  raise-reminders:
    python: crm.dunning:raise_reminders
    params: {min_gap_days: 7}
  close-tickets:
    python: crm.tickets:close_solved
    params: {days: 14}
  capture-prices:
    python: crm.prices:capture
  back-up:
    backup: {database: crm, to: examples/data/backups, keep: 14}

jobs:
  SUBSCRIPTIONS:
    description: Draft an invoice for every subscription period that has begun
    every: 1d
    cumulative: true
    lock: invoices
    actions:
      - task: draft-invoices

  DUNNING:
    description: Raise the reminder level of overdue invoices, at most once a week each
    every: 1d
    cumulative: true
    lock: invoices
    actions:
      - task: raise-reminders

  TICKET_CLOSE:
    description: Close tickets that were solved over two weeks ago
    every: 1d
    cumulative: true
    actions:
      - task: close-tickets

  PRICE_CAPTURE:
    description: Keep a snapshot of every price that has changed
    every: 1d
    cumulative: true
    actions:
      - task: capture-prices

  BACKUP:
    description: Keep fourteen checked copies of the customer database
    every: 1d
    cumulative: true
    actions:
      - task: open-database
      - task: back-up

  weekly-report:
    description: Bring the invoices up to date, then list those that are open
    cron: "30 6 * * mon"
    lock: invoices
    actions:
      - task: draft-invoices
      - name: write-report
        python: crm.reports:write_open_invoices
      - name: tidy
        sql: DELETE FROM price_snapshot WHERE captured_on < date(:run_date, '-5 years')
        database: crm
