# yaml-language-server: $schema=../../schema/jobs.schema.json
#
# Month-end for the customer app, on an office's working days. Try:
#   duebook next -c examples/month-end/jobs.yaml
#   duebook start close-books -c examples/month-end/jobs.yaml

timezone: Europe/Berlin

databases:
  crm: ../data/crm.db

calendars:
  office: {country: DE, subdivision: BY, closed: [12-24, 12-31]}

defaults:
  calendar: office
  cwd: ..
  lock: books
  timeout: 30m

jobs:
  close-books:
    description: Total the month's invoices on its last working day
    workday: -1
    at: "18:00"
    missed: all  # Every month gets its total, even after a long outage.
    pause_after: 2
    actions:
      - name: draft
        python: crm.subscriptions:draft_invoices
      - name: copy-first
        backup: {database: crm, to: ../data/month-end, keep: 24}
      - name: total
        sql: sql/close_month.sql
        database: crm

  send-invoices:
    description: Send the drafts on the 25th, or on the working day before it
    cron: "0 9 25 * *"
    on_closed: previous
    actions:
      - name: draft
        python: crm.subscriptions:draft_invoices
      - name: send
        sql: UPDATE invoice SET status = 'sent', due_on = date(:run_date, :terms) WHERE status = 'draft'
        params: {terms: +14 days}
        database: crm
