{
  "version": 1,
  "account": "ann@example.com",
  "check_url": "https://shop.example.com/account",
  "within": "header",
  "origins": [
    "https://shop.example.com"
  ]
}
