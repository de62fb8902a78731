SELECT customer, count(*) AS invoices, sum(cents) AS cents
FROM invoice
WHERE substr(day, 1, 7) = substr(:business_date, 1, 7)
GROUP BY customer;
