# Nested orders become a fact table and two dimensions in warehouse.duckdb.
# Loading the same orders again changes nothing. `samovar help star` lists a step's options.
params: {orders: data/*.jsonl}
steps:
  - read: ${orders}
    as: order
  - flatten: items[]
    columns:
      order_id: {path: $.id, type: int}
      placed: {path: $.placed, type: date}
      customer_id: {path: $.customer.id, type: int}
      customer: {path: $.customer.name}
      city: {path: $.customer.city}
      line: {number: items}
      sku: text
      product: text
      quantity: int
      price: decimal(8,2)
  - compute: {total: quantity * price}
  - star: fact_sale
    key: [order_id, line]
    columns: [placed, customer_key, product_key, quantity, total]
    as_of: placed
    dimensions:
      dim_customer: {key: customer_id, columns: [customer, city]}  # a move keeps the old city
      dim_product: {key: sku, overwrite: product}
