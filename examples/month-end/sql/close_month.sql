CREATE TABLE IF NOT EXISTS month_total (month TEXT PRIMARY KEY, invoices INTEGER NOT NULL, cents INTEGER NOT NULL);

-- :scheduled_date is the slot, so a late run, a retry and a backfill all total the right month.
INSERT OR REPLACE INTO month_total
SELECT substr(:scheduled_date, 1, 7), count(*), coalesce(sum(cents), 0)
FROM invoice
WHERE substr(period_starts_on, 1, 7) = substr(:scheduled_date, 1, 7);
