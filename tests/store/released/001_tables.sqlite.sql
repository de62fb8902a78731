BEGIN TRANSACTION;
CREATE TABLE "duebook_edit" (
   "id" INTEGER PRIMARY KEY,
   "job_key" TEXT
);
CREATE TABLE "duebook_file" (
   "id" INTEGER PRIMARY KEY NOT NULL,
   "digest" TEXT NOT NULL,
   "config_path" TEXT NOT NULL,
   "settings" TEXT NOT NULL,
   "library" TEXT NOT NULL
);
INSERT INTO "duebook_file" VALUES(1,'0b3f6ca6c93f09ebdd26d37056c56e0a72c4f2afc5ddef21a2530238b1a24c8c','/srv/books/jobs.yaml','{"timezone": "Europe/Berlin", "workers": 1, "keep": null, "heartbeat": null, "notify": ["${ALERT_URL}"], "secrets": [], "private_urls": ["${ALERT_URL}"]}','{"calendars":{"office":{"name":"office"}},"defaults":{"notify":["${ALERT_URL}"]},"tasks":{"note":{"kind":"run","spec":"echo $DUEBOOK_JOB $DUEBOOK_SCHEDULED_DATE >> out"}},"timezone":"Europe/Berlin"}');
CREATE TABLE "duebook_hold" (
   "job_key" TEXT NOT NULL,
   "held_by" INTEGER NOT NULL,
   "reason" TEXT NOT NULL,
   "due_since" TEXT NOT NULL,
   "last_at" TEXT NOT NULL,
   PRIMARY KEY ("held_by", "job_key")
);
CREATE TABLE "duebook_host" (
   "host" TEXT PRIMARY KEY NOT NULL,
   "config_path" TEXT NOT NULL,
   "includes" TEXT NOT NULL,
   "fingerprint" TEXT NOT NULL,
   "digest" TEXT NOT NULL,
   "holiday_data" TEXT,
   "reported_broken" TEXT,
   "synced_at" TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP
);
INSERT INTO "duebook_host" VALUES('','/srv/books/jobs.yaml','[]','4ea5cb046fc93dad5eed1ffd6aa516015071c7e844f6235a03c80d89f01ff8b1','0b3f6ca6c93f09ebdd26d37056c56e0a72c4f2afc5ddef21a2530238b1a24c8c',NULL,NULL,'2026-12-31 03:17:09.802936');
CREATE TABLE "duebook_job" (
   "key" TEXT PRIMARY KEY NOT NULL,
   "name" TEXT NOT NULL,
   "source" TEXT NOT NULL,
   "definition" TEXT,
   "schedule_text" TEXT,
   "problem" TEXT,
   "is_runnable" INTEGER NOT NULL DEFAULT 0,
   "is_removed" INTEGER NOT NULL DEFAULT 0,
   "action_keys" TEXT NOT NULL DEFAULT '[]',
   "switched_off" TEXT NOT NULL DEFAULT '[]',
   "seen_status" TEXT NOT NULL DEFAULT 'ACTIVE',
   "seen_reason" TEXT,
   "seen_active" INTEGER NOT NULL DEFAULT 1,
   "is_self_paused" INTEGER NOT NULL DEFAULT 0,
   "cursor_at" TEXT,
   "cursor_origin" TEXT,
   "cursor_floor" TEXT,
   "cursor_moved_at" TEXT,
   "anchor_date" TEXT,
   "failures" INTEGER NOT NULL DEFAULT 0,
   "last_success_at" TEXT,
   "failed_slot" TEXT,
   "notified_at" TEXT,
   "pruned_through" TEXT
);
INSERT INTO "duebook_job" VALUES('7477e326-0f07-4bb9-a7f4-7e611c989ed6','close','yaml','{"actions":[{"kind":"run","spec":"echo $DUEBOOK_JOB $DUEBOOK_SCHEDULED_DATE >> out","task":"note"}],"name":"close","notify":["${ALERT_URL}"],"schedule":{"calendar":{"name":"office"},"cron":["0 18 L * *"],"on_closed":"next","timezone":"Europe/Berlin"}}','the last day of the month at 18:00, or the next working day (office)',NULL,1,0,'["c3880b94-d1bc-44d2-9f16-50bcf12957cd"]','[]','ACTIVE',NULL,1,0,'2026-03-31 16:00:00','2026-03-31 16:00:00','2026-03-31 16:00:00','2026-03-02 17:00:00',NULL,0,'2026-12-31 03:17:10.959783',NULL,NULL,NULL);
INSERT INTO "duebook_job" VALUES('4f8164cc-33bf-4c84-a52b-9c3b019872a1','fortnight','yaml','{"actions":[{"kind":"run","spec":"echo $DUEBOOK_JOB $DUEBOOK_SCHEDULED_DATE >> out","task":"note"}],"name":"fortnight","notify":["${ALERT_URL}"],"schedule":{"at":"07:00","every":"2w","timezone":"Europe/Berlin"}}','every 2 weeks at 07:00',NULL,1,0,'["104cdeda-157b-4863-8d6e-64fbaacd80c9"]','[]','ACTIVE',NULL,1,0,'2026-03-11 06:00:00','2026-03-11 00:00:00','2026-03-11 00:00:00','2026-02-25 06:00:00','2026-01-28',0,'2026-12-31 03:17:09.816077',NULL,NULL,NULL);
INSERT INTO "duebook_job" VALUES('c84ddc25-d91b-42cd-9789-a31abb6b7c91','invoice','yaml','{"actions":[{"kind":"run","name":"draft","spec":"echo drafted >> drafts"},{"kind":"run","name":"send","spec":"test ! -e broken"},{"kind":"run","spec":"echo $DUEBOOK_JOB $DUEBOOK_SCHEDULED_DATE >> out","task":"note"}],"name":"invoice","notify":["${ALERT_URL}"],"schedule":{"cron":["0 6 * * *"],"start":"2026-03-04","timezone":"Europe/Berlin"}}','every day at 06:00',NULL,1,0,'["e5f14168-22d2-4bf3-8227-05a2825786d4", "992722d4-d423-462f-b7e7-9cd3dc7eef8e", "39a12e71-6c68-4c02-82b0-02a50ab1f235"]','[]','ACTIVE',NULL,1,0,'2026-03-11 05:00:00','2026-03-11 05:00:00','2026-03-11 05:00:00','2026-03-10 05:00:00',NULL,1,'2026-12-31 03:17:10.783938','2026-03-10 05:00:00','2026-03-10 05:00:00',NULL);
INSERT INTO "duebook_job" VALUES('12c72ff4-f7ea-4f23-a643-2b13f10ec5f1','ledger','yaml','{"actions":[{"kind":"run","spec":"echo $DUEBOOK_JOB $DUEBOOK_SCHEDULED_DATE >> out","task":"note"}],"name":"ledger","notify":["${ALERT_URL}"],"schedule":{"at":"05:00","calendar":{"name":"office"},"every":"1d","on_closed":"next","start":"2026-03-06","timezone":"Europe/Berlin"}}','every day at 05:00, or the next working day (office)',NULL,1,0,'["375dfd01-33d1-495c-afb1-873731142d7f"]','[]','ACTIVE',NULL,1,0,'2026-03-11 04:00:00','2026-03-11 00:00:00','2026-03-11 00:00:00','2026-03-10 05:00:00','2026-03-06',0,'2026-12-31 03:17:11.206367',NULL,NULL,NULL);
INSERT INTO "duebook_job" VALUES('d8726240-b40f-4eda-a0d8-e42a2961b122','payroll','yaml','{"actions":[{"kind":"run","spec":"echo $DUEBOOK_JOB $DUEBOOK_SCHEDULED_DATE >> out","task":"note"}],"name":"payroll","notify":["${ALERT_URL}"],"schedule":{"at":"09:00","calendar":{"name":"office"},"timezone":"Europe/Berlin","workday":1}}','the 1st working day of the month at 09:00, calendar (office)',NULL,1,0,'["2810eb9b-daa7-42d2-b73c-6a24f225e2ab"]','[]','PAUSED','audit',1,0,'2026-03-02 08:00:00','2026-03-01 00:00:00','2026-03-01 00:00:00','2026-02-02 08:00:00',NULL,0,'2026-12-31 03:17:09.254964',NULL,NULL,NULL);
INSERT INTO "duebook_job" VALUES('6f58e215-f3ab-4d7f-b39d-03964c0c8af0','postponed','yaml','{"actions":[{"kind":"run","spec":"echo $DUEBOOK_JOB $DUEBOOK_SCHEDULED_DATE >> out","task":"note"}],"name":"postponed","notify":["${ALERT_URL}"],"schedule":{"cron":["0 8 12 * *"],"timezone":"Europe/Berlin"}}','day 12 of the month at 08:00',NULL,1,0,'["9722d977-972a-4d23-8186-747c55be9206"]','[]','ACTIVE',NULL,1,0,'2026-03-13 11:00:00',NULL,'2026-03-12 07:00:00','2026-03-10 05:00:00',NULL,0,'2026-12-31 03:17:09.576427',NULL,NULL,NULL);
INSERT INTO "duebook_job" VALUES('d56d5bec-2aed-4bbb-a058-50e5c200db4d','stock','yaml','{"actions":[{"kind":"run","spec":"echo switched off >> out"},{"kind":"run","spec":"echo $DUEBOOK_JOB $DUEBOOK_SCHEDULED_DATE >> out","task":"note"}],"name":"stock","notify":["${ALERT_URL}"],"schedule":{"every":"6h","start":"2026-03-09","timezone":"Europe/Berlin"}}','every 6h',NULL,1,0,'["c2dfddad-b0b7-49eb-9d33-b09e8d0c93f3", "1b5790aa-fa10-44f3-9e2c-ee78ea0e6df1"]','[]','ACTIVE',NULL,1,0,'2026-03-10 11:00:00','2026-03-10 11:00:00','2026-03-10 11:00:00','2026-03-10 05:00:00',NULL,0,'2026-12-31 03:17:11.168077',NULL,NULL,NULL);
INSERT INTO "duebook_job" VALUES('4c4f81e2-7e8f-4b4d-8489-a01fd39c1e71','gone','yaml','{"actions":[{"kind":"run","spec":"echo $DUEBOOK_JOB $DUEBOOK_SCHEDULED_DATE >> out","task":"note"}],"name":"gone","notify":["${ALERT_URL}"],"schedule":{"cron":["0 1 1 * *"],"timezone":"Europe/Berlin"}}','day 1 of the month at 01:00',NULL,0,1,'["9a18d673-f51b-4400-998e-6bc2c7e63477"]','[]','ACTIVE',NULL,1,0,'2026-03-01 00:00:00','2026-03-01 00:00:00','2026-03-01 00:00:00','2026-02-01 00:00:00',NULL,0,'2026-12-31 03:17:09.168386',NULL,NULL,NULL);
INSERT INTO "duebook_job" VALUES('K-1','inserted','db','{"actions":[{"kind":"run","spec":"echo $DUEBOOK_JOB $DUEBOOK_SCHEDULED_DATE >> out","task":"note"}],"name":"inserted","notify":["${ALERT_URL}"],"schedule":{"cron":["0 6 * * mon"],"timezone":"Europe/Berlin"}}','Monday at 06:00',NULL,1,0,'["b485aac8-9482-4b35-821a-b53fa5e1b00c"]','[]','ACTIVE',NULL,1,0,'2026-03-16 05:00:00','2026-03-16 05:00:00','2026-03-16 05:00:00','2026-03-09 05:00:00',NULL,0,'2026-12-31 03:17:10.812237',NULL,NULL,NULL);
CREATE TABLE "duebook_message" (
   "id" INTEGER PRIMARY KEY,
   "url" TEXT NOT NULL,
   "title" TEXT NOT NULL,
   "body" TEXT NOT NULL,
   "is_good_news" INTEGER NOT NULL DEFAULT 0,
   "created_at" TEXT NOT NULL,
   "claimed_until" TEXT
);
INSERT INTO "duebook_message" VALUES(1,'${ALERT_URL}','duebook: invoice failed','Job: invoice (run 21)
Host: office
Slot: 2026-03-10 06:00 CET
Cause: ERROR, send failed (exit code 1)
Failures in a row: 1

To retry: duebook retry 21 -c /srv/books/jobs.yaml',0,'2026-03-10 05:00:00',NULL);
CREATE TABLE "duebook_migration" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);
INSERT INTO "duebook_migration" VALUES(1,'duebook','001_tables','2026-12-31 03:17:08.941781+00:00');
CREATE TABLE "duebook_replaced_file" (
   "digest" TEXT PRIMARY KEY NOT NULL,
   "replaced_by" TEXT NOT NULL
);
CREATE TABLE "duebook_start" (
   "id" INTEGER PRIMARY KEY,
   "first_at" TEXT NOT NULL,
   "last_at" TEXT NOT NULL,
   "host" TEXT
);
INSERT INTO "duebook_start" VALUES(1,'2026-01-28 05:30:00','2026-01-28 05:30:00','office');
INSERT INTO "duebook_start" VALUES(2,'2026-01-28 06:00:00','2026-01-28 06:00:00','office');
INSERT INTO "duebook_start" VALUES(3,'2026-02-01 00:00:00','2026-02-01 00:00:00','office');
INSERT INTO "duebook_start" VALUES(4,'2026-02-02 08:00:00','2026-02-02 08:00:00','office');
INSERT INTO "duebook_start" VALUES(5,'2026-02-02 17:00:00','2026-02-02 17:00:00','office');
INSERT INTO "duebook_start" VALUES(6,'2026-02-11 06:00:00','2026-02-11 06:00:00','office');
INSERT INTO "duebook_start" VALUES(7,'2026-02-12 07:00:00','2026-02-12 07:00:00','office');
INSERT INTO "duebook_start" VALUES(8,'2026-02-25 06:00:00','2026-02-25 06:00:00','office');
INSERT INTO "duebook_start" VALUES(9,'2026-03-02 17:00:00','2026-03-02 17:00:00','office');
INSERT INTO "duebook_start" VALUES(10,'2026-03-04 05:00:00','2026-03-04 05:00:00','office');
INSERT INTO "duebook_start" VALUES(11,'2026-03-05 05:00:00','2026-03-05 05:00:00','office');
INSERT INTO "duebook_start" VALUES(12,'2026-03-06 05:00:00','2026-03-06 05:00:00','office');
INSERT INTO "duebook_start" VALUES(13,'2026-03-09 05:00:00','2026-03-09 05:00:00','office');
INSERT INTO "duebook_start" VALUES(14,'2026-03-10 05:00:00','2026-03-10 05:00:00','office');
CREATE TABLE "job_change" (
   "change_id" INTEGER PRIMARY KEY,
   "job_schedule_key" TEXT,
   "job_name" TEXT,
   "changed_at" TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
   "changed_by" TEXT,
   "event" TEXT NOT NULL,
   "field" TEXT,
   "old_value" TEXT,
   "new_value" TEXT
);
INSERT INTO "job_change" VALUES(1,'7477e326-0f07-4bb9-a7f4-7e611c989ed6','close','2026-01-28 05:30:00','ops@office','added',NULL,NULL,NULL);
INSERT INTO "job_change" VALUES(2,'4f8164cc-33bf-4c84-a52b-9c3b019872a1','fortnight','2026-01-28 05:30:00','ops@office','added',NULL,NULL,NULL);
INSERT INTO "job_change" VALUES(3,'c84ddc25-d91b-42cd-9789-a31abb6b7c91','invoice','2026-01-28 05:30:00','ops@office','added',NULL,NULL,NULL);
INSERT INTO "job_change" VALUES(4,'12c72ff4-f7ea-4f23-a643-2b13f10ec5f1','ledger','2026-01-28 05:30:00','ops@office','added',NULL,NULL,NULL);
INSERT INTO "job_change" VALUES(5,'d8726240-b40f-4eda-a0d8-e42a2961b122','payroll','2026-01-28 05:30:00','ops@office','added',NULL,NULL,NULL);
INSERT INTO "job_change" VALUES(6,'6f58e215-f3ab-4d7f-b39d-03964c0c8af0','postponed','2026-01-28 05:30:00','ops@office','added',NULL,NULL,NULL);
INSERT INTO "job_change" VALUES(7,'d56d5bec-2aed-4bbb-a058-50e5c200db4d','stock','2026-01-28 05:30:00','ops@office','added',NULL,NULL,NULL);
INSERT INTO "job_change" VALUES(8,'4c4f81e2-7e8f-4b4d-8489-a01fd39c1e71','gone','2026-01-28 05:30:00','ops@office','added',NULL,NULL,NULL);
INSERT INTO "job_change" VALUES(9,'d8726240-b40f-4eda-a0d8-e42a2961b122','payroll','2026-02-20 09:00:00','ops','set','status','ACTIVE','PAUSED');
INSERT INTO "job_change" VALUES(10,'d8726240-b40f-4eda-a0d8-e42a2961b122','payroll','2026-02-20 09:00:00','ops','set','disabled_reason',NULL,'audit');
INSERT INTO "job_change" VALUES(11,'4c4f81e2-7e8f-4b4d-8489-a01fd39c1e71','gone','2026-02-25 06:00:00','ops@office','removed',NULL,NULL,NULL);
INSERT INTO "job_change" VALUES(12,'K-1','inserted','2026-03-04 05:00:00','SQL','added',NULL,NULL,NULL);
INSERT INTO "job_change" VALUES(13,'6f58e215-f3ab-4d7f-b39d-03964c0c8af0','postponed','2026-03-10 05:00:00','SQL','set','next_run_time','2026-03-12 07:00:00','2026-03-13 11:00:00');
CREATE TABLE "job_run" (
   "run_id" INTEGER PRIMARY KEY,
   "job_schedule_key" TEXT NOT NULL,
   "job_name" TEXT NOT NULL,
   "trigger" TEXT NOT NULL DEFAULT 'schedule',
   "scheduled_at" TEXT,
   "missed_slots" INTEGER NOT NULL DEFAULT 0,
   "started_at" TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
   "finished_at" TEXT,
   "status" TEXT NOT NULL,
   "message" TEXT,
   "run_by" TEXT,
   "host" TEXT,
   "timezone" TEXT,
   "due_since" TEXT,
   "claimed_at" TEXT,
   "slot_origin" TEXT,
   "rhythm" TEXT,
   "retry_of" INTEGER,
   "first_action" INTEGER NOT NULL DEFAULT 0,
   "action_digests" TEXT,
   "lock_name" TEXT,
   "lock_file" TEXT,
   "runner_marks" TEXT,
   "renewed_at" TEXT,
   "takeover_seconds" INTEGER,
   "cancelled_by" TEXT,
   "is_spared" INTEGER NOT NULL DEFAULT 0,
   "is_reported_stuck" INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "job_run" VALUES(1,'4f8164cc-33bf-4c84-a52b-9c3b019872a1','fortnight','schedule','2026-01-28 06:00:00',0,'2026-12-31 03:17:09.051608','2026-12-31 03:17:09.069991','OK','','ops','office','Europe/Berlin','2026-01-28 06:00:00','2026-01-28 06:00:00','2026-01-28 00:00:00','e5ae60bea6028ee3',NULL,0,'["d9087874"]',NULL,'/srv/books/.duebook/jobs.db-runs/job+fortnight+95c91a8dd3518841c80cb482.run','["", null, "abd98eb0-86a8-4052-a7d3-8c1f555565fe pid:[4026531836]", 1798687029.052796, 16010, null]',NULL,NULL,NULL,0,0);
INSERT INTO "job_run" VALUES(2,'4c4f81e2-7e8f-4b4d-8489-a01fd39c1e71','gone','schedule','2026-02-01 00:00:00',0,'2026-12-31 03:17:09.168386','2026-12-31 03:17:09.172218','OK','','ops','office','Europe/Berlin','2026-02-01 00:00:00','2026-02-01 00:00:00','2026-02-01 00:00:00','d518e2385a58bc9f',NULL,0,'["d9087874"]',NULL,'/srv/books/.duebook/jobs.db-runs/job+gone+6abd756d8e4248d2ccbf3aed.run','["", null, "abd98eb0-86a8-4052-a7d3-8c1f555565fe pid:[4026531836]", 1798687029.169425, 16015, null]',NULL,NULL,NULL,0,0);
INSERT INTO "job_run" VALUES(3,'d8726240-b40f-4eda-a0d8-e42a2961b122','payroll','schedule','2026-02-02 08:00:00',0,'2026-12-31 03:17:09.254964','2026-12-31 03:17:09.272284','OK','','ops','office','Europe/Berlin','2026-02-02 08:00:00','2026-02-02 08:00:00','2026-02-01 00:00:00','360803e905104eca',NULL,0,'["d9087874"]',NULL,'/srv/books/.duebook/jobs.db-runs/job+payroll+d74270a43a05b8cbb401246e.run','["", null, "abd98eb0-86a8-4052-a7d3-8c1f555565fe pid:[4026531836]", 1798687029.255853, 16021, null]',NULL,NULL,NULL,0,0);
INSERT INTO "job_run" VALUES(4,'7477e326-0f07-4bb9-a7f4-7e611c989ed6','close','schedule','2026-02-02 17:00:00',0,'2026-12-31 03:17:09.373210','2026-12-31 03:17:09.377331','OK','','ops','office','Europe/Berlin','2026-02-02 17:00:00','2026-02-02 17:00:00','2026-01-31 17:00:00','2f8d4262059b78cc',NULL,0,'["d9087874"]',NULL,'/srv/books/.duebook/jobs.db-runs/job+close+c9be9ff58a11ad2ba7971233.run','["", null, "abd98eb0-86a8-4052-a7d3-8c1f555565fe pid:[4026531836]", 1798687029.374395, 16026, null]',NULL,NULL,NULL,0,0);
INSERT INTO "job_run" VALUES(5,'4f8164cc-33bf-4c84-a52b-9c3b019872a1','fortnight','schedule','2026-02-11 06:00:00',0,'2026-12-31 03:17:09.460278','2026-12-31 03:17:09.477774','OK','','ops','office','Europe/Berlin','2026-02-11 06:00:00','2026-02-11 06:00:00','2026-02-11 00:00:00','e5ae60bea6028ee3',NULL,0,'["d9087874"]',NULL,'/srv/books/.duebook/jobs.db-runs/job+fortnight+fe7bcd13694ae8af2a5a087e.run','["", null, "abd98eb0-86a8-4052-a7d3-8c1f555565fe pid:[4026531836]", 1798687029.461108, 16032, null]',NULL,NULL,NULL,0,0);
INSERT INTO "job_run" VALUES(6,'6f58e215-f3ab-4d7f-b39d-03964c0c8af0','postponed','schedule','2026-02-12 07:00:00',0,'2026-12-31 03:17:09.576427','2026-12-31 03:17:09.580630','OK','','ops','office','Europe/Berlin','2026-02-12 07:00:00','2026-02-12 07:00:00','2026-02-12 07:00:00','da5e230bd58528f1',NULL,0,'["d9087874"]',NULL,'/srv/books/.duebook/jobs.db-runs/job+postponed+b802d8c7996bb21c528e50b4.run','["", null, "abd98eb0-86a8-4052-a7d3-8c1f555565fe pid:[4026531836]", 1798687029.577611, 16037, null]',NULL,NULL,NULL,0,0);
INSERT INTO "job_run" VALUES(7,'4f8164cc-33bf-4c84-a52b-9c3b019872a1','fortnight','schedule','2026-02-25 06:00:00',0,'2026-12-31 03:17:09.816077','2026-12-31 03:17:09.852069','OK','','ops','office','Europe/Berlin','2026-02-25 06:00:00','2026-02-25 06:00:00','2026-02-25 00:00:00','e5ae60bea6028ee3',NULL,0,'["d9087874"]',NULL,'/srv/books/.duebook/jobs.db-runs/job+fortnight+ac4b5d8fc30d880eef6e153d.run','["", null, "abd98eb0-86a8-4052-a7d3-8c1f555565fe pid:[4026531836]", 1798687029.816604, 16044, null]',NULL,NULL,NULL,0,0);
INSERT INTO "job_run" VALUES(8,'7477e326-0f07-4bb9-a7f4-7e611c989ed6','close','schedule','2026-03-02 17:00:00',0,'2026-12-31 03:17:09.961166','2026-12-31 03:17:09.965245','OK','','ops','office','Europe/Berlin','2026-03-02 17:00:00','2026-03-02 17:00:00','2026-02-28 17:00:00','2f8d4262059b78cc',NULL,0,'["d9087874"]',NULL,'/srv/books/.duebook/jobs.db-runs/job+close+46bbf5227a3a981bc30b4ed3.run','["", null, "abd98eb0-86a8-4052-a7d3-8c1f555565fe pid:[4026531836]", 1798687029.962307, 16050, null]',NULL,NULL,NULL,0,0);
INSERT INTO "job_run" VALUES(9,'c84ddc25-d91b-42cd-9789-a31abb6b7c91','invoice','schedule','2026-03-04 05:00:00',0,'2026-12-31 03:17:10.076458','2026-12-31 03:17:10.111280','OK','','ops','office','Europe/Berlin','2026-03-04 05:00:00','2026-03-04 05:00:00','2026-03-04 05:00:00','7261fde99c5496e3',NULL,0,'["e5034adb", "8c24eb6b", "d9087874"]',NULL,'/srv/books/.duebook/jobs.db-runs/job+invoice+d0c96afd10b9db369d0db268.run','["", null, "abd98eb0-86a8-4052-a7d3-8c1f555565fe pid:[4026531836]", 1798687030.07705, 16056, null]',NULL,NULL,NULL,0,0);
INSERT INTO "job_run" VALUES(10,'c84ddc25-d91b-42cd-9789-a31abb6b7c91','invoice','schedule','2026-03-05 05:00:00',0,'2026-12-31 03:17:10.212435','2026-12-31 03:17:10.218117','ERROR','send failed (exit code 1)','ops','office','Europe/Berlin','2026-03-05 05:00:00','2026-03-05 05:00:00','2026-03-05 05:00:00','7261fde99c5496e3',NULL,0,'["e5034adb", "8c24eb6b", "d9087874"]',NULL,'/srv/books/.duebook/jobs.db-runs/job+invoice+ab649a40904da13453e8995f.run','["", null, "abd98eb0-86a8-4052-a7d3-8c1f555565fe pid:[4026531836]", 1798687030.213564, 16064, null]',NULL,NULL,NULL,0,0);
INSERT INTO "job_run" VALUES(11,'c84ddc25-d91b-42cd-9789-a31abb6b7c91','invoice','retry','2026-03-05 05:00:00',0,'2026-12-31 03:17:10.380981','2026-12-31 03:17:10.426244','OK','','ops','office','Europe/Berlin',NULL,'2026-03-05 09:00:00','2026-03-05 05:00:00','7261fde99c5496e3',10,1,'["e5034adb", "8c24eb6b", "d9087874"]',NULL,'/srv/books/.duebook/jobs.db-runs/job+invoice+dfb7a7e7921c8058583f520f.run','["", null, "abd98eb0-86a8-4052-a7d3-8c1f555565fe pid:[4026531836]", 1798687030.382376, 16072, null]',NULL,NULL,NULL,0,0);
INSERT INTO "job_run" VALUES(12,'12c72ff4-f7ea-4f23-a643-2b13f10ec5f1','ledger','schedule','2026-03-06 04:00:00',0,'2026-12-31 03:17:10.609622','2026-12-31 03:17:10.620784','OK','','ops','office','Europe/Berlin','2026-03-06 04:00:00','2026-03-06 05:00:00','2026-03-06 00:00:00','58ecc4fb8b0edc0c',NULL,0,'["d9087874"]',NULL,'/srv/books/.duebook/jobs.db-runs/job+ledger+4e2eb458a97c2edfc560cc33.run','["", null, "abd98eb0-86a8-4052-a7d3-8c1f555565fe pid:[4026531836]", 1798687030.610656, 16080, null]',NULL,NULL,NULL,0,0);
INSERT INTO "job_run" VALUES(13,'c84ddc25-d91b-42cd-9789-a31abb6b7c91','invoice','schedule','2026-03-06 05:00:00',0,'2026-12-31 03:17:10.645622','2026-12-31 03:17:10.651429','ERROR','send failed (exit code 1)','ops','office','Europe/Berlin','2026-03-06 05:00:00','2026-03-06 05:00:00','2026-03-06 05:00:00','7261fde99c5496e3',NULL,0,'["e5034adb", "8c24eb6b", "d9087874"]',NULL,'/srv/books/.duebook/jobs.db-runs/job+invoice+a46b4a7f5174278558da3bb4.run','["", null, "abd98eb0-86a8-4052-a7d3-8c1f555565fe pid:[4026531836]", 1798687030.646944, 16080, null]',NULL,NULL,NULL,0,0);
INSERT INTO "job_run" VALUES(14,'c84ddc25-d91b-42cd-9789-a31abb6b7c91','invoice','schedule','2026-03-09 05:00:00',2,'2026-12-31 03:17:10.783938','2026-12-31 03:17:10.799728','OK','','ops','office','Europe/Berlin','2026-03-07 05:00:00','2026-03-09 05:00:00','2026-03-09 05:00:00','7261fde99c5496e3',NULL,0,'["e5034adb", "8c24eb6b", "d9087874"]',NULL,'/srv/books/.duebook/jobs.db-runs/job+invoice+ff91ead0a26610d6fda35a5a.run','["", null, "abd98eb0-86a8-4052-a7d3-8c1f555565fe pid:[4026531836]", 1798687030.785025, 16089, null]',NULL,NULL,NULL,0,0);
INSERT INTO "job_run" VALUES(15,'d56d5bec-2aed-4bbb-a058-50e5c200db4d','stock','schedule','2026-03-09 05:00:00',1,'2026-12-31 03:17:10.801166','2026-12-31 03:17:10.804182','OK','','ops','office','Europe/Berlin','2026-03-08 23:00:00','2026-03-09 05:00:00','2026-03-09 05:00:00','8d64ee2cbc865ce8',NULL,0,'["d54bee8c", "d9087874"]',NULL,'/srv/books/.duebook/jobs.db-runs/job+stock+c4acce634527460209f8c324.run','["", null, "abd98eb0-86a8-4052-a7d3-8c1f555565fe pid:[4026531836]", 1798687030.80143, 16089, null]',NULL,NULL,NULL,0,0);
INSERT INTO "job_run" VALUES(16,'12c72ff4-f7ea-4f23-a643-2b13f10ec5f1','ledger','schedule','2026-03-09 04:00:00',0,'2026-12-31 03:17:10.805410','2026-12-31 03:17:10.811307','OK','','ops','office','Europe/Berlin','2026-03-09 04:00:00','2026-03-09 05:00:00','2026-03-07 00:00:00','58ecc4fb8b0edc0c',NULL,0,'["d9087874"]',NULL,'/srv/books/.duebook/jobs.db-runs/job+ledger+b1b6160456e5eff89c04dd88.run','["", null, "abd98eb0-86a8-4052-a7d3-8c1f555565fe pid:[4026531836]", 1798687030.805628, 16089, null]',NULL,NULL,NULL,0,0);
INSERT INTO "job_run" VALUES(17,'K-1','inserted','schedule','2026-03-09 05:00:00',0,'2026-12-31 03:17:10.812237','2026-12-31 03:17:10.815476','OK','','ops','office','Europe/Berlin','2026-03-09 05:00:00','2026-03-09 05:00:00','2026-03-09 05:00:00','2e00b9b8eb036939',NULL,0,'["d9087874"]',NULL,'/srv/books/.duebook/jobs.db-runs/job+inserted+42e990ac45bd24e512ebd576.run','["", null, "abd98eb0-86a8-4052-a7d3-8c1f555565fe pid:[4026531836]", 1798687030.812447, 16089, null]',NULL,NULL,NULL,0,0);
INSERT INTO "job_run" VALUES(18,'7477e326-0f07-4bb9-a7f4-7e611c989ed6','close','manual','2026-03-09 10:00:00',0,'2026-12-31 03:17:10.959783','2026-12-31 03:17:11.003210','OK','','ops','office','Europe/Berlin',NULL,'2026-03-09 10:00:00',NULL,NULL,NULL,0,'["d9087874"]',NULL,'/srv/books/.duebook/jobs.db-runs/job+close+64c02924b96d484b91890ee5.run','["", null, "abd98eb0-86a8-4052-a7d3-8c1f555565fe pid:[4026531836]", 1798687030.960671, 16102, null]',NULL,NULL,NULL,0,0);
INSERT INTO "job_run" VALUES(19,'d56d5bec-2aed-4bbb-a058-50e5c200db4d','stock','schedule','2026-03-10 05:00:00',3,'2026-12-31 03:17:11.168077','2026-12-31 03:17:11.204981','OK','','ops','office','Europe/Berlin','2026-03-09 11:00:00','2026-03-10 05:00:00','2026-03-10 05:00:00','8d64ee2cbc865ce8',NULL,0,'["d54bee8c", "d9087874"]',NULL,'/srv/books/.duebook/jobs.db-runs/job+stock+216290e6caac4c16622dd48a.run','["", null, "abd98eb0-86a8-4052-a7d3-8c1f555565fe pid:[4026531836]", 1798687031.168598, 16108, null]',NULL,NULL,NULL,0,0);
INSERT INTO "job_run" VALUES(20,'12c72ff4-f7ea-4f23-a643-2b13f10ec5f1','ledger','schedule','2026-03-10 04:00:00',0,'2026-12-31 03:17:11.206367','2026-12-31 03:17:11.208646','OK','','ops','office','Europe/Berlin','2026-03-10 04:00:00','2026-03-10 05:00:00','2026-03-10 00:00:00','58ecc4fb8b0edc0c',NULL,0,'["d9087874"]',NULL,'/srv/books/.duebook/jobs.db-runs/job+ledger+290e229d2e8048b08a0738cf.run','["", null, "abd98eb0-86a8-4052-a7d3-8c1f555565fe pid:[4026531836]", 1798687031.206545, 16108, null]',NULL,NULL,NULL,0,0);
INSERT INTO "job_run" VALUES(21,'c84ddc25-d91b-42cd-9789-a31abb6b7c91','invoice','schedule','2026-03-10 05:00:00',0,'2026-12-31 03:17:11.222926','2026-12-31 03:17:11.227280','ERROR','send failed (exit code 1)','ops','office','Europe/Berlin','2026-03-10 05:00:00','2026-03-10 05:00:00','2026-03-10 05:00:00','7261fde99c5496e3',NULL,0,'["e5034adb", "8c24eb6b", "d9087874"]',NULL,'/srv/books/.duebook/jobs.db-runs/job+invoice+2ca8a08c015e354d1a90b1dd.run','["", null, "abd98eb0-86a8-4052-a7d3-8c1f555565fe pid:[4026531836]", 1798687031.223195, 16108, null]',NULL,NULL,NULL,0,0);
CREATE TABLE "job_run_action" (
   "run_id" INTEGER NOT NULL REFERENCES "job_run"("run_id") ON DELETE CASCADE,
   "order" INTEGER NOT NULL,
   "name" TEXT,
   "command" TEXT,
   "attempt" INTEGER NOT NULL DEFAULT 1,
   "started_at" TEXT,
   "finished_at" TEXT,
   "status" TEXT NOT NULL,
   "exit_code" INTEGER,
   "message" TEXT,
   "output" TEXT,
   PRIMARY KEY ("run_id", "order", "attempt")
);
INSERT INTO "job_run_action" VALUES(1,0,'note','note',1,'2026-12-31 03:17:09.068313','2026-12-31 03:17:09.069971','OK',0,'','');
INSERT INTO "job_run_action" VALUES(2,0,'note','note',1,'2026-12-31 03:17:09.170689','2026-12-31 03:17:09.172198','OK',0,'','');
INSERT INTO "job_run_action" VALUES(3,0,'note','note',1,'2026-12-31 03:17:09.270675','2026-12-31 03:17:09.272262','OK',0,'','');
INSERT INTO "job_run_action" VALUES(4,0,'note','note',1,'2026-12-31 03:17:09.375697','2026-12-31 03:17:09.377288','OK',0,'','');
INSERT INTO "job_run_action" VALUES(5,0,'note','note',1,'2026-12-31 03:17:09.476164','2026-12-31 03:17:09.477751','OK',0,'','');
INSERT INTO "job_run_action" VALUES(6,0,'note','note',1,'2026-12-31 03:17:09.578974','2026-12-31 03:17:09.580608','OK',0,'','');
INSERT INTO "job_run_action" VALUES(7,0,'note','note',1,'2026-12-31 03:17:09.850536','2026-12-31 03:17:09.852050','OK',0,'','');
INSERT INTO "job_run_action" VALUES(8,0,'note','note',1,'2026-12-31 03:17:09.963625','2026-12-31 03:17:09.965223','OK',0,'','');
INSERT INTO "job_run_action" VALUES(9,0,'draft','echo drafted >> drafts',1,'2026-12-31 03:17:10.107077','2026-12-31 03:17:10.108761','OK',0,'','');
INSERT INTO "job_run_action" VALUES(9,1,'send','test ! -e broken',1,'2026-12-31 03:17:10.108786','2026-12-31 03:17:10.110143','OK',0,'','');
INSERT INTO "job_run_action" VALUES(9,2,'note','note',1,'2026-12-31 03:17:10.110163','2026-12-31 03:17:10.111265','OK',0,'','');
INSERT INTO "job_run_action" VALUES(10,0,'draft','echo drafted >> drafts',1,'2026-12-31 03:17:10.214908','2026-12-31 03:17:10.216481','OK',0,'','');
INSERT INTO "job_run_action" VALUES(10,1,'send','test ! -e broken',1,'2026-12-31 03:17:10.216509','2026-12-31 03:17:10.218088','ERROR',1,'','');
INSERT INTO "job_run_action" VALUES(10,2,'note','note',1,NULL,NULL,'SKIPPED',NULL,'not reached',NULL);
INSERT INTO "job_run_action" VALUES(11,0,'draft','echo drafted >> drafts',1,NULL,NULL,'SKIPPED',NULL,'before the action that this retry starts from',NULL);
INSERT INTO "job_run_action" VALUES(11,1,'send','test ! -e broken',1,'2026-12-31 03:17:10.422727','2026-12-31 03:17:10.424534','OK',0,'','');
INSERT INTO "job_run_action" VALUES(11,2,'note','note',1,'2026-12-31 03:17:10.424559','2026-12-31 03:17:10.426223','OK',0,'','');
INSERT INTO "job_run_action" VALUES(12,0,'note','note',1,'2026-12-31 03:17:10.618712','2026-12-31 03:17:10.620758','OK',0,'','');
INSERT INTO "job_run_action" VALUES(13,0,'draft','echo drafted >> drafts',1,'2026-12-31 03:17:10.648106','2026-12-31 03:17:10.649874','OK',0,'','');
INSERT INTO "job_run_action" VALUES(13,1,'send','test ! -e broken',1,'2026-12-31 03:17:10.649904','2026-12-31 03:17:10.651401','ERROR',1,'','');
INSERT INTO "job_run_action" VALUES(13,2,'note','note',1,NULL,NULL,'SKIPPED',NULL,'not reached',NULL);
INSERT INTO "job_run_action" VALUES(14,0,'draft','echo drafted >> drafts',1,'2026-12-31 03:17:10.795691','2026-12-31 03:17:10.797276','OK',0,'','');
INSERT INTO "job_run_action" VALUES(14,1,'send','test ! -e broken',1,'2026-12-31 03:17:10.797328','2026-12-31 03:17:10.798607','OK',0,'','');
INSERT INTO "job_run_action" VALUES(14,2,'note','note',1,'2026-12-31 03:17:10.798627','2026-12-31 03:17:10.799715','OK',0,'','');
INSERT INTO "job_run_action" VALUES(15,0,'run-1','echo switched off >> out',1,NULL,NULL,'SKIPPED',NULL,'disabled',NULL);
INSERT INTO "job_run_action" VALUES(15,1,'note','note',1,'2026-12-31 03:17:10.802480','2026-12-31 03:17:10.804159','OK',0,'','');
INSERT INTO "job_run_action" VALUES(16,0,'note','note',1,'2026-12-31 03:17:10.809577','2026-12-31 03:17:10.811281','OK',0,'','');
INSERT INTO "job_run_action" VALUES(17,0,'note','note',1,'2026-12-31 03:17:10.814057','2026-12-31 03:17:10.815457','OK',0,'','');
INSERT INTO "job_run_action" VALUES(18,0,'note','note',1,'2026-12-31 03:17:11.001596','2026-12-31 03:17:11.003189','OK',0,'','');
INSERT INTO "job_run_action" VALUES(19,0,'run-1','echo switched off >> out',1,NULL,NULL,'SKIPPED',NULL,'disabled',NULL);
INSERT INTO "job_run_action" VALUES(19,1,'note','note',1,'2026-12-31 03:17:11.203377','2026-12-31 03:17:11.204962','OK',0,'','');
INSERT INTO "job_run_action" VALUES(20,0,'note','note',1,'2026-12-31 03:17:11.207367','2026-12-31 03:17:11.208629','OK',0,'','');
INSERT INTO "job_run_action" VALUES(21,0,'draft','echo drafted >> drafts',1,'2026-12-31 03:17:11.224124','2026-12-31 03:17:11.225662','OK',0,'','');
INSERT INTO "job_run_action" VALUES(21,1,'send','test ! -e broken',1,'2026-12-31 03:17:11.225687','2026-12-31 03:17:11.227241','ERROR',1,'','');
INSERT INTO "job_run_action" VALUES(21,2,'note','note',1,NULL,NULL,'SKIPPED',NULL,'not reached',NULL);
CREATE TABLE "job_schedule" (
   "key" TEXT PRIMARY KEY NOT NULL DEFAULT (lower(hex(randomblob(4)) || '-' || hex(randomblob(2)) || '-4' || substr(hex(randomblob(2)), 2) || '-8' || substr(hex(randomblob(2)), 2) || '-' || hex(randomblob(6)))),
   "name" TEXT,
   "description" TEXT,
   "cron_expression" TEXT,
   "every" TEXT,
   "timezone" TEXT,
   "is_active" INTEGER NOT NULL DEFAULT 1,
   "status" TEXT NOT NULL DEFAULT 'ACTIVE',
   "disabled_reason" TEXT,
   "last_run_time" TEXT,
   "next_run_time" TEXT,
   "source" TEXT NOT NULL DEFAULT 'db',
   "changed_at" TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
   "changed_by" TEXT
);
INSERT INTO "job_schedule" VALUES('7477e326-0f07-4bb9-a7f4-7e611c989ed6','close',NULL,'0 18 L * *',NULL,'Europe/Berlin',1,'ACTIVE',NULL,'2026-12-31 03:17:10.959783','2026-03-31 16:00:00','yaml','2026-01-28 05:30:00','ops@office');
INSERT INTO "job_schedule" VALUES('4f8164cc-33bf-4c84-a52b-9c3b019872a1','fortnight',NULL,NULL,'2w','Europe/Berlin',1,'ACTIVE',NULL,'2026-12-31 03:17:09.816077','2026-03-11 06:00:00','yaml','2026-01-28 05:30:00','ops@office');
INSERT INTO "job_schedule" VALUES('c84ddc25-d91b-42cd-9789-a31abb6b7c91','invoice',NULL,'0 6 * * *',NULL,'Europe/Berlin',1,'ACTIVE',NULL,'2026-12-31 03:17:11.222926','2026-03-11 05:00:00','yaml','2026-01-28 05:30:00','ops@office');
INSERT INTO "job_schedule" VALUES('12c72ff4-f7ea-4f23-a643-2b13f10ec5f1','ledger',NULL,NULL,'1d','Europe/Berlin',1,'ACTIVE',NULL,'2026-12-31 03:17:11.206367','2026-03-11 04:00:00','yaml','2026-01-28 05:30:00','ops@office');
INSERT INTO "job_schedule" VALUES('d8726240-b40f-4eda-a0d8-e42a2961b122','payroll',NULL,NULL,NULL,'Europe/Berlin',1,'PAUSED','audit','2026-12-31 03:17:09.254964','2026-03-02 08:00:00','yaml','2026-02-20 09:00:00','ops');
INSERT INTO "job_schedule" VALUES('6f58e215-f3ab-4d7f-b39d-03964c0c8af0','postponed',NULL,'0 8 12 * *',NULL,'Europe/Berlin',1,'ACTIVE',NULL,'2026-12-31 03:17:09.576427','2026-03-13 11:00:00','yaml','2026-01-28 05:30:00','ops@office');
INSERT INTO "job_schedule" VALUES('d56d5bec-2aed-4bbb-a058-50e5c200db4d','stock',NULL,NULL,'6h','Europe/Berlin',1,'ACTIVE',NULL,'2026-12-31 03:17:11.168077','2026-03-10 11:00:00','yaml','2026-01-28 05:30:00','ops@office');
INSERT INTO "job_schedule" VALUES('4c4f81e2-7e8f-4b4d-8489-a01fd39c1e71','gone',NULL,'0 1 1 * *',NULL,'Europe/Berlin',1,'REMOVED',NULL,'2026-12-31 03:17:09.168386','2026-03-01 00:00:00','yaml','2026-02-25 06:00:00','ops@office');
INSERT INTO "job_schedule" VALUES('K-1','inserted',NULL,'0 6 * * mon',NULL,NULL,1,'ACTIVE',NULL,'2026-12-31 03:17:10.812237','2026-03-16 05:00:00','db','2026-12-31 03:17:09',NULL);
CREATE TABLE "job_schedule_action" (
   "key" TEXT PRIMARY KEY NOT NULL DEFAULT (lower(hex(randomblob(4)) || '-' || hex(randomblob(2)) || '-4' || substr(hex(randomblob(2)), 2) || '-8' || substr(hex(randomblob(2)), 2) || '-' || hex(randomblob(6)))),
   "job_schedule_key" TEXT NOT NULL REFERENCES "job_schedule"("key") ON DELETE CASCADE,
   "order" INTEGER NOT NULL DEFAULT 0,
   "name" TEXT,
   "action_type" TEXT NOT NULL DEFAULT 'task',
   "command" TEXT NOT NULL,
   "params" TEXT,
   "is_disabled" INTEGER NOT NULL DEFAULT 0
);
INSERT INTO "job_schedule_action" VALUES('c3880b94-d1bc-44d2-9f16-50bcf12957cd','7477e326-0f07-4bb9-a7f4-7e611c989ed6',0,'note','task','note',NULL,0);
INSERT INTO "job_schedule_action" VALUES('104cdeda-157b-4863-8d6e-64fbaacd80c9','4f8164cc-33bf-4c84-a52b-9c3b019872a1',0,'note','task','note',NULL,0);
INSERT INTO "job_schedule_action" VALUES('e5f14168-22d2-4bf3-8227-05a2825786d4','c84ddc25-d91b-42cd-9789-a31abb6b7c91',0,'draft','run','echo drafted >> drafts',NULL,0);
INSERT INTO "job_schedule_action" VALUES('992722d4-d423-462f-b7e7-9cd3dc7eef8e','c84ddc25-d91b-42cd-9789-a31abb6b7c91',1,'send','run','test ! -e broken',NULL,0);
INSERT INTO "job_schedule_action" VALUES('39a12e71-6c68-4c02-82b0-02a50ab1f235','c84ddc25-d91b-42cd-9789-a31abb6b7c91',2,'note','task','note',NULL,0);
INSERT INTO "job_schedule_action" VALUES('375dfd01-33d1-495c-afb1-873731142d7f','12c72ff4-f7ea-4f23-a643-2b13f10ec5f1',0,'note','task','note',NULL,0);
INSERT INTO "job_schedule_action" VALUES('2810eb9b-daa7-42d2-b73c-6a24f225e2ab','d8726240-b40f-4eda-a0d8-e42a2961b122',0,'note','task','note',NULL,0);
INSERT INTO "job_schedule_action" VALUES('9722d977-972a-4d23-8186-747c55be9206','6f58e215-f3ab-4d7f-b39d-03964c0c8af0',0,'note','task','note',NULL,0);
INSERT INTO "job_schedule_action" VALUES('c2dfddad-b0b7-49eb-9d33-b09e8d0c93f3','d56d5bec-2aed-4bbb-a058-50e5c200db4d',0,'run-1','run','echo switched off >> out',NULL,1);
INSERT INTO "job_schedule_action" VALUES('1b5790aa-fa10-44f3-9e2c-ee78ea0e6df1','d56d5bec-2aed-4bbb-a058-50e5c200db4d',1,'note','task','note',NULL,0);
INSERT INTO "job_schedule_action" VALUES('9a18d673-f51b-4400-998e-6bc2c7e63477','4c4f81e2-7e8f-4b4d-8489-a01fd39c1e71',0,'note','task','note',NULL,0);
INSERT INTO "job_schedule_action" VALUES('b485aac8-9482-4b35-821a-b53fa5e1b00c','K-1',0,NULL,'task','note',NULL,0);
CREATE UNIQUE INDEX "idx_duebook_migration_migration_set_name"
    ON "duebook_migration" ("migration_set", "name");
CREATE UNIQUE INDEX duebook_run_once ON job_run (job_schedule_key, scheduled_at) WHERE "trigger" = 'schedule';
CREATE UNIQUE INDEX duebook_run_alone ON job_run (job_schedule_key) WHERE status = 'RUNNING';
CREATE UNIQUE INDEX duebook_run_lock ON job_run (lock_name) WHERE status = 'RUNNING' AND lock_name IS NOT NULL;
CREATE INDEX duebook_run_again ON job_run (job_schedule_key, scheduled_at) WHERE "trigger" <> 'schedule';
CREATE INDEX duebook_run_moved ON job_run (job_schedule_key, slot_origin) WHERE slot_origin <> scheduled_at;
CREATE INDEX duebook_run_latest ON job_run (job_schedule_key, run_id);
CREATE INDEX duebook_run_age ON job_run (is_spared, started_at);
CREATE INDEX duebook_run_spared ON job_run (job_schedule_key) WHERE is_spared = 1;
CREATE INDEX duebook_schedule_due ON job_schedule (next_run_time, COALESCE(name, "key"))
       WHERE status = 'ACTIVE' AND is_active = 1;
CREATE INDEX duebook_action_order ON job_schedule_action (job_schedule_key, "order");
CREATE INDEX duebook_change_job ON job_change (job_schedule_key, change_id);
CREATE INDEX duebook_job_name ON duebook_job (lower(name));
CREATE INDEX duebook_edit_job ON duebook_edit (job_key);
CREATE INDEX duebook_hold_last ON duebook_hold (last_at, job_key);
CREATE INDEX duebook_start_last ON duebook_start (last_at);
CREATE VIEW "job_status" AS 
SELECT s."key", COALESCE(j.name, s.name, s."key") AS name, s.description, j.schedule_text AS schedule, s.source,
       CASE WHEN r.status = 'RUNNING' THEN 'RUNNING'
            WHEN s.status <> 'ACTIVE' THEN s.status
            WHEN s.is_active <> 1 THEN 'DISABLED'
            WHEN j.is_runnable = 1 THEN 'ACTIVE'
            ELSE 'WAITING' END AS state,
       s.status, s.is_active, s.disabled_reason,
       r.run_id AS last_run_id, r.started_at AS last_run_time, r.status AS last_status, r.message AS last_message,
       COALESCE(j.failures, 0) AS failures_in_a_row, j.last_success_at, s.next_run_time
FROM job_schedule s
LEFT JOIN duebook_job j ON j."key" = s."key"
LEFT JOIN job_run r ON r.run_id = (SELECT max(run_id) FROM job_run WHERE job_schedule_key = s."key");
CREATE TRIGGER duebook_saw_job_insert AFTER INSERT ON job_schedule BEGIN INSERT INTO duebook_edit (job_key) VALUES (NEW."key"); END;
CREATE TRIGGER duebook_saw_job_update AFTER UPDATE OF "key", name, description, cron_expression, every, timezone, is_active, status, disabled_reason, source ON job_schedule BEGIN INSERT INTO duebook_edit (job_key) VALUES (OLD."key"), (NEW."key"); END;
CREATE TRIGGER duebook_saw_job_delete AFTER DELETE ON job_schedule BEGIN INSERT INTO duebook_edit (job_key) VALUES (OLD."key"); END;
CREATE TRIGGER duebook_saw_action_insert AFTER INSERT ON job_schedule_action BEGIN INSERT INTO duebook_edit (job_key) VALUES (NEW.job_schedule_key); END;
CREATE TRIGGER duebook_saw_action_update AFTER UPDATE ON job_schedule_action BEGIN INSERT INTO duebook_edit (job_key) VALUES (OLD.job_schedule_key), (NEW.job_schedule_key); END;
CREATE TRIGGER duebook_saw_action_delete AFTER DELETE ON job_schedule_action BEGIN INSERT INTO duebook_edit (job_key) VALUES (OLD.job_schedule_key); END;
CREATE TRIGGER duebook_saw_cursor AFTER UPDATE OF next_run_time ON job_schedule WHEN NEW.next_run_time IS NOT (SELECT cursor_at FROM duebook_job WHERE "key" = NEW."key") BEGIN INSERT INTO duebook_edit (job_key) VALUES (NEW."key"); END;
COMMIT;
