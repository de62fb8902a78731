import random
import re

import pytest
import yaml
from duebook.onboarding.crontab_import import convert
from duebook.onboarding.crontab_names import name_jobs


def rows(table):
    return [tuple(part.strip() for part in line.split("→")) for line in table.strip().splitlines()]


ALONE = r"""
if [ -x /opt/rotate ]; then /opt/rotate; fi → rotate
if ! pgrep -f worker >/dev/null; then /srv/start_worker.sh; fi → start_worker
cd /srv; python3 manage.py send_invoices → send_invoices
(cd /srv && ./digest.rb) 2>&1 | logger -t app → digest
/usr/bin/python2.6 -u /srv/poll.py → poll
. /srv/env/bin/activate && python -W ignore -m shop.cleanup → shop-cleanup
$PYTHON $APP/reindex.py → reindex
$NIGHTLY → nightly
/usr/bin/php8.2 -d memory_limit=1G -f /var/www/feeds.php → feeds
cd /var/www && php artisan schedule:run >> /dev/null 2>&1 → schedule-run
php bin/console --env=prod app:purge → app-purge
/bin/bash -l -c 'cd /app && RAILS_ENV=production bundle exec rake carts:expire --silent' → carts-expire
bash -lc 'bin/rails runner -e production '\''Digest.deliver'\''' → digest-deliver
npm run --silent sitemap → sitemap
nice -n 19 ionice -c 3 timeout -k 5 1h flock -w 10 /run/lock/x /opt/compact → compact
flock -n /tmp/a.lock -c "/opt/mirror --all" → mirror
sudo -u postgres vacuumdb --all → vacuumdb
su - app -c "/opt/tidy" → tidy
ssh -i key -p 22 db.example 'cd /srv && ./snapshot.sh' → snapshot
docker exec -u www-data cloud php occ files:scan → files-scan
docker compose -f /srv/compose.yml run --rm importer → importer
docker system prune -f → docker-system-prune
kubectl -n shop exec deploy/web -- ./warm_cache → warm_cache
java -Xmx1g -jar /opt/billing.jar → billing
test -x /usr/bin/certbot && perl -e 'sleep int(rand(600))' && certbot -q renew → certbot-renew
command -v collect >/dev/null && collect 1 1 → collect
test -x /usr/sbin/anacron || { cd / && run-parts --report /etc/cron.weekly; } → cron-weekly
sleep $((RANDOM % 60)); git -C /srv/site pull → git-pull
for d in a b; do /opt/archive $d; done → archive
wget -q -O /dev/null "https://shop.example/tasks/send-mail.php?all=1" → send-mail
curl -s https://monitor.example/a/start; /opt/settle; curl -s https://monitor.example/a → settle
mkdir -p /b/$(date +%F) && pg_dump shop | gzip > /b/shop.gz → pg_dump
echo flush | /opt/queue_ctl → queue_ctl
"/opt/my tools/Übersicht.sh" → ubersicht
/srv/reports/main.py → reports
/opt/2024.sh → job-2024
./manage.py --settings live clear_cache → clear_cache
drush @live search-index → search-index
php /var/www/index.php mail/retry → mail-retry
java -cp a.jar org.shop.jobs.Dunning → dunning
python3 -c 'import tasks; tasks.nightly()' → nightly
while read name; do ssh $name uptime; done < hosts → uptime
"""


@pytest.mark.parametrize(("command", "name"), rows(ALONE))
def test_a_job_is_named_for_its_work(command, name):
    assert name_jobs([("@daily", command)]) == [name]


TOGETHER = """
@daily → /opt/backup.sh → backup
@daily → /opt/backup.sh --full → backup-full
@daily → find /var/cache/thumbs -mtime +7 -delete → find-thumbs
@daily → find /srv/uploads -mtime +7 -delete → find-uploads
@daily → mysqldump -u app shop > /b/1.sql → mysqldump-shop
@daily → mysqldump -u app blog > /b/2.sql → mysqldump-blog
@daily → cd /var/www/alpha && php artisan schedule:run → schedule-run-alpha
@daily → cd /var/www/beta && php artisan schedule:run → schedule-run-beta
@daily → /srv/north/cron.php → cron-north
@daily → /srv/south/cron.php → cron-south
@daily → curl 'https://a.example/jobs.php?task=mail' → jobs-mail
@daily → curl 'https://a.example/jobs.php?task=stock' → jobs-stock
@daily → REGION=eu /opt/rates → rates-eu
@daily → REGION=us /opt/rates → rates-us
@daily → /opt/export orders csv → export-orders-csv
@daily → /opt/export orders pdf → export-orders-pdf
@daily → /opt/export users csv → export-users-csv
@daily → /opt/export users pdf → export-users-pdf
@daily → /opt/shard 1 → shard-1
@daily → /opt/shard 2 → shard-2
0 3 * * * → /opt/snapshot → snapshot-daily
0 3 * * 0 → /opt/snapshot → snapshot-weekly
0 3 1 * * → /opt/snapshot → snapshot-monthly
0 9 * * * → /opt/remind → remind-09h00
30 17 * * * → /opt/remind → remind-17h30
*/5 * * * * → /opt/poll → poll-minute-every-5
0 * * * * → /opt/poll → poll-hourly
"""


def test_neighbours_are_told_apart_in_any_order():
    for lines in (rows(TOGETHER), rows(TOGETHER)[::-1]):
        assert name_jobs([line[:2] for line in lines]) == [line[2] for line in lines]


def test_a_hash_is_the_last_resort():
    names = name_jobs([("@daily", "a > b"), ("@daily", "a >> b"), ("@daily", "c"), ("@daily", "c")])
    assert re.fullmatch(r"a-[0-9a-f]{4} a-[0-9a-f]{4} c c\.2", " ".join(names))


def test_any_line_gives_a_job_or_a_note_and_the_names_are_valid():
    pieces = [*"'\"`()&|;<>\\#%$={}!é ", "$(", " && ", " -c ", " -p ", "[ ", "x" * 70, "7", "pass=", "://", "-", "/"]
    pieces += [f" {word} " for word in ("sh", "ssh", "su", "mysql", "curl", "git", "sudo", "docker run", "make")]
    rng = random.Random(1)
    lines = [rng.choice(["@daily ", "@daily a "]) + "".join(rng.choices(pieces, k=9)) for _ in range(400)]
    result = convert("\n".join([*lines, "@daily " + "$(" * 400]), "UTC", None)
    names = list(yaml.safe_load(result.yaml)["jobs"])
    assert len(names) + sum(note.is_lost for note in result.notes) == 401 and len(names) > 300
    assert all(re.fullmatch(r"(?!\d+$)[\w.-]{1,64}", name) for name in names)


def test_a_program_of_ones_own_may_have_the_name_of_a_shells():
    assert name_jobs([("@daily", "/bin/sleep 5; /opt/export $(date -I)")]) == ["export"]
