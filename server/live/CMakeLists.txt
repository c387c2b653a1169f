accrete_library(live
  SOURCES live_data.cc live_page.cc
  PUBLIC accrete_server
  PRIVATE accrete_report OpenSSL::SSL PkgConfig::httplib)
accrete_embed(live kLiveStyle web/live.css)
accrete_embed(live kLiveScript web/sign_in.js web/overview.js web/job.js web/live.js)
