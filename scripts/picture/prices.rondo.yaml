name: prices
server: { command: node, args: [server.mjs] }
matrix:
  locale: [en, de, tr, ja]
  currency: [EUR, USD, INR, JPY, GBP, BRL]
  amount: [0, 1, 19.99, 1000, 1234567.89, -5, -0.5, 42]
rondo:
  - name: formats the price
    tool: format_price
    args: { amount: <<amount>>, currency: <<currency>>, locale: <<locale>> }
    expect: { contains: <<currency>> }
