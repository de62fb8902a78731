# yaml-language-server: $$schema=schema/jobs.schema.json
#
# `duebook validate` checks this file, `duebook plan` shows what an edit would do, `duebook run` runs what is due.

timezone: $zone
keep: 90d  # how long runs and their output are kept; the book of days stays

# Secrets go in .env beside this file, which git ignores. Use them here as $${NAME}.
# heartbeat: $${HEARTBEAT_URL}  # lets an outside monitor notice when nothing starts duebook

# defaults:
#   timeout: 1h
#   notify: ["$${ALERT_URL}"]  # an Apprise URL: mail, Slack, Teams, a webhook and more

jobs:
  hello:
    description: Replace this with a job of your own
    every: 1d
    cumulative: true  # a run makes up for missed ones; leave it out where each day needs its own
    actions:
      - run: echo Hello from duebook

  # nightly:
  #   cron: "30 2 * * *"
  #   actions:
  #     - name: export
  #       run: ./export.sh
  #     - name: upload
  #       run: rsync -a exports/ "$$BACKUP_TARGET"
  #       retries: 3
