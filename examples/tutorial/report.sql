select month_name, city, sum(amount) as amount
from fact_sale
join dim_customer using (customer_key)
join dim_date using (date_key)
group by month, month_name, city
order by month, city;
