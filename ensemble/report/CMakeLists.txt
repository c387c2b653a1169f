accrete_library(report
  SOURCES describe_fit.cc describe_goal.cc describe_recipe.cc growth.cc page.cc report.cc
          spec_text.cc
  PUBLIC accrete_model nlohmann_json::nlohmann_json
  PRIVATE accrete_spec yaml-cpp)

# What the live page has too.
accrete_embed(report kChartLibrary web/chart_licence.js ${CHART_JS})
accrete_embed(report kCommonStyle web/page.css)
accrete_embed(report kCommonScript web/format.js web/elements.js web/plots.js web/growth.js)

accrete_embed(report kReportStyle web/report.css)
accrete_embed(report kReportScript web/scores.js web/classes.js web/numbers.js web/columns.js
  web/report.js)
