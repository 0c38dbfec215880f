steps:
  - read: orders/*.json
    as: order
  - flatten: items[]
    columns:
      order_id: {path: $.id, type: int}
      line: {number: items}
      placed: {path: $.placed, type: date}
      status: {path: $.status}
      customer_id: {path: $.customer.id, type: int}
      customer: {path: $.customer.name}
      city: {path: $.customer.city}
      sku: text
      product: {path: name}
      quantity: int
      price: decimal(8,2)
  - filter: status = 'shipped'
  - compute: {amount: quantity * price}
    name: lines
  - star: fact_sale
    key: [order_id, line]
    columns: [quantity, amount]
    as_of: placed
    dimensions:
      dim_customer: {key: customer_id, columns: city, overwrite: customer}
      dim_product: {key: sku, overwrite: product}
      dim_date: {calendar: placed}
