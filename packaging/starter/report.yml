# Sales by the city in which the customer lived at the time.
steps:
  - read_table:
    query: |
      select city, sum(total) as sales
      from fact_sale join dim_customer using (customer_key)
      group by city order by city
  - write: sales_by_city.csv
