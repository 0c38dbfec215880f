"""The inputs that several families of cases share."""

from bench.inputs import Input

STATUS = "['shipped', 'shipped', 'shipped', 'pending', 'returned']"
CITY = "['Auckland', 'Berlin', 'Cairo', 'Delhi', 'Lagos', 'Lima', 'Osaka', 'Zürich']"
PRODUCT_COUNT = "$rows // 100 + 5"

ORDERS = Input(
    "orders.csv",
    "id: int, customer: int, product: text, quantity: int32, price: decimal(8,2), status: text, "
    "day: date",
    f"i + 1, #1($rows // 10 + 3), 'P' || #2({PRODUCT_COUNT}), 1 + #3(20), #4(50000) * 0.01, "
    f"{STATUS}[1 + #5(5)], DATE '2024-01-01' + #6(366)::INT")
PRODUCTS = Input("products.csv", "product: text, title: text, weight: int32",
                 "'P' || i, 'Product no. ' || #1(1000000), #2(5000)", PRODUCT_COUNT)
# Two inputs with half of their keys in common. A tenth of those have different values.
STOCK = Input("stock.csv", "id: int, city: text, amount: int",
              f"i, {CITY}[1 + #1(8)], i % 1000")
CHANGES = Input("changes.csv", STOCK.columns,
                f"i * 2, {CITY}[1 + #1(8)], i * 2 % 1000 + (i % 10 = 0)::INT")
EVENTS = Input(
    "events.csv", "id: int, payload: text",
    f"i, json_object('kind', {STATUS}[1 + #1(5)], 'user', {{id: #2(1000000), "
    f"city: {CITY}[1 + #3(8)]}}, 'items', [{{sku: 'S' || #4(9999), n: #5(9)}}, "
    "{sku: 'S' || #6(9999), n: #7(9)}])")
ORDER_XML = ("format('<row><id>{}</id><customer>{}</customer><product>{}</product>"
             "<quantity>{}</quantity><price>{}</price><status>{}</status><day>{}</day></row>', "
             "id, customer, product, quantity, price::TEXT, status, day)")
# A text file's lines, for outputs that are no table.
LINES = ("read_csv('out.txt', auto_detect = false, delim = '\x01', quote = '', "
         "columns = {line: text})")
