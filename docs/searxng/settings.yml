# Untested: see ../services.md.
use_default_settings: true
search:
  formats: [html, json] # JSON is off by default
server:
  limiter: false # it would allow four JSON searches an hour

# SearXNG does not read the PAC. Behind a proxy, name it here.
# outgoing:
#   proxies:
#     all://:
#       - http://proxy.corp.example:3128
