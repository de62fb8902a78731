# yaml-language-server: $schema=../../schema/jobs.schema.json
#
# A wholesaler's month: import each working day's deliveries when the supplier's file is there, bill that day, and
# close the month once every day is billed. docs/how-to/chains.md plays through the last days of October 2026.

timezone: Europe/Berlin

databases:
  books: data/books.db

calendars:
  office: {country: DE, subdivision: BY, closed: [12-24, 12-31]}

jobs:
  import:
    description: Read the day's deliveries from the supplier's file
    cron: "0 2 * * *"
    calendar: office
    wait_for:
      - file: inbox/${DUEBOOK_BUSINESS_DATE}.csv
        settled: 0s  # This supplier renames the file once it is whole.
    deadline: "06:00"
    actions:
      - python: deliveries:import_day

  invoice:
    description: Bill the day that was imported
    after: [import]
    actions:
      - {sql: sql/invoice_day.sql, database: books}

  close:
    description: Total the month once each of its days is billed
    cron: "0 18 L * *"
    after: [invoice]
    actions:
      - {name: copy-first, backup: {database: books, to: data/copies, keep: 24}}
      - {name: total, sql: sql/close_month.sql, database: books, to: "data/close-${DUEBOOK_BUSINESS_DATE}.csv"}
