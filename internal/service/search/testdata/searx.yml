# Settings for Debian's searx, which has no defaults to merge. The test fills in PORT and BACKEND.
general:
  debug: false
  instance_name: pacfetch-test
  contact_url: false
server:
  bind_address: 127.0.0.1
  port: PORT
  secret_key: not-a-secret
  base_url: false
  image_proxy: false
  method: GET
  http_protocol_version: "1.0"
  default_http_headers: {}
search:
  default_lang: ""
  autocomplete: ""
  safe_search: 0
  prefer_configured_language: false
  # searx does not report an engine that it has suspended.
  ban_time_on_fail: 0
  max_ban_time_on_fail: 0
outgoing:
  request_timeout: 50.0
  pool_connections: 4
  pool_maxsize: 4
  useragent_suffix: ""
ui:
  default_theme: oscar
  default_locale: ""
  static_path: /usr/share/python3-searx/static
  templates_path: /usr/share/python3-searx/templates
  theme_args: {oscar_style: logicodev}
brand: {docs_url: "", git_branch: "", git_url: "", issue_url: "", public_instances: "", twitter_url: "", wiki_url: ""}
locales: {en: English}
default_doi_resolver: local
doi_resolvers: {local: "http://doi.test/"}
engines:
  - &engine
    name: main
    shortcut: m
    search_url: BACKEND/main?q={query}&page={pageno}
    engine: json_engine
    categories: general
    enable_http: true
    paging: true
    results_query: found
    title_query: name
    url_query: link
    content_query: summary
  - <<: *engine
    name: spare
    shortcut: s
    search_url: BACKEND/spare?q={query}&page={pageno}
