CREATE TABLE customer (id INTEGER PRIMARY KEY, name TEXT NOT NULL);
CREATE TABLE product (id INTEGER PRIMARY KEY, name TEXT NOT NULL, cents INTEGER NOT NULL);
CREATE TABLE price_snapshot (
    id INTEGER PRIMARY KEY, product_id INTEGER NOT NULL REFERENCES product, cents INTEGER NOT NULL, captured_on TEXT NOT NULL
);
CREATE TABLE subscription (
    id INTEGER PRIMARY KEY, customer_id INTEGER NOT NULL REFERENCES customer, product_id INTEGER NOT NULL REFERENCES product,
    starts_on TEXT NOT NULL, ends_on TEXT, months_a_period INTEGER NOT NULL CHECK (months_a_period > 0)
);
CREATE TABLE invoice (
    id INTEGER PRIMARY KEY, customer_id INTEGER NOT NULL REFERENCES customer, cents INTEGER NOT NULL, status TEXT NOT NULL,
    subscription_id INTEGER REFERENCES subscription, period_starts_on TEXT, due_on TEXT,
    reminder_level INTEGER NOT NULL DEFAULT 0, reminded_on TEXT,
    UNIQUE (subscription_id, period_starts_on)
);
CREATE TABLE ticket (
    id INTEGER PRIMARY KEY, customer_id INTEGER NOT NULL REFERENCES customer, subject TEXT NOT NULL,
    status TEXT NOT NULL, solved_on TEXT, closed_on TEXT
);

INSERT INTO customer VALUES (1, 'Example Bakery'), (2, 'Example Garage'), (3, 'Example Library');
INSERT INTO product VALUES (1, 'Hosting', 2900), (2, 'Support', 9900), (3, 'Domain', 1200);
INSERT INTO price_snapshot VALUES (1, 1, 2500, date(:today, '-90 days')), (2, 2, 9900, date(:today, '-90 days'));
INSERT INTO subscription VALUES
    (1, 1, 1, date(:today, '-70 days'), NULL, 1),
    (2, 2, 2, date(:today, '-10 days'), NULL, 3),
    (3, 3, 3, date(:today, '+20 days'), NULL, 12);
INSERT INTO invoice (customer_id, cents, status, due_on, reminder_level, reminded_on) VALUES
    (1, 14900, 'sent', date(:today, '-5 days'), 0, NULL),
    (2, 32000, 'sent', date(:today, '-30 days'), 1, date(:today, '-12 days')),
    (2, 8000, 'sent', date(:today, '-9 days'), 1, date(:today, '-2 days')),
    (3, 4500, 'paid', date(:today, '-40 days'), 0, NULL),
    (3, 6100, 'sent', date(:today, '+9 days'), 0, NULL);
INSERT INTO ticket (customer_id, subject, status, solved_on) VALUES
    (1, 'Cannot sign in', 'solved', date(:today, '-30 days')),
    (1, 'Wrong address on an invoice', 'solved', date(:today, '-21 days')),
    (2, 'Mailbox is full', 'solved', date(:today, '-15 days')),
    (2, 'Certificate warning', 'solved', date(:today, '-14 days')),
    (3, 'Move our domain', 'open', NULL)
