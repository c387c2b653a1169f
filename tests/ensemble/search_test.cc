#include "ensemble/search/search.h"

#include <functional>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "base/random.h"
#include "proto/spec/options.h"
#include "tests/support/checks.h"
#include "tests/support/tables.h"

namespace accrete {
namespace {

using testing::ElementsAre;
using Names = std::vector<std::string>;

constexpr const char* kTwoBuilders =
    "folds: 2\ngenerator: {pool: {builders: [{name: linear, net: {epochs: 5}}, {name: net, net: "
    "{hidden: [3], epochs: 5}}]}}\n";

template <typename Messages>
Names NamesOf(const Messages& messages) {
  Names names;
  for (const auto& message : messages) names.push_back(message.name());
  return names;
}

// Plays the workers, with no training: candidates score as `objective` says of their names.
class Rehearsal {
 public:
  explicit Rehearsal(const std::string& spec) : search(Spec(spec), Shape(), "table") {}

  const v1::IterationReport& Iterate(const std::optional<TimeBudget>& budget = {}) {
    std::vector<PlannedTask> tasks = search.BeginIteration(budget).tasks;
    order.Shuffle(tasks);
    for (const auto& [task, seconds] : tasks) {
      if (!search.Wants(task)) continue;
      v1::TaskResult result;
      v1::TrainResult& train = *result.mutable_train();
      train.set_model(absl::StrCat("model", task.id()));
      train.mutable_steps()->set_taken(300);
      train.mutable_steps()->set_kept(30 * (task.id() % 10));
      train.set_loss(fold_loss(task.train().subnetwork()));
      train.mutable_cost()->set_bytes(10);
      if (task.train().builder().name() == failing && task.train().fold() == 1)
        result.set_failure("it broke");
      search.Record(task, result, 1);
    }
    if (const std::optional<v1::Task> task = search.BeginMixing())
      search.Record(*task, Mix(task->mix()), 0);
    return search.reports().back();
  }

  Names Members() const { return NamesOf(search.incumbent()->members()); }

  Search search;
  std::function<double(const std::string&)> objective = [](const std::string&) { return 1; };
  std::function<double(const std::string&)> weight = [](const std::string&) { return 0.5; };
  std::function<double(const std::string&)> fold_loss = [](const std::string&) { return 1; };
  std::string failing;
  Random order{1};

 private:
  static TableShape Shape() {
    Dataset dataset = DatasetOf(SampleCsv(v1::Head::BINARY, 100), "folds: 2");
    dataset.split.set_training_rows(5000);
    dataset.split.set_held_out_rows(5000);
    return {dataset.schema, dataset.head, dataset.split};
  }

  v1::TaskResult Mix(const v1::MixTask& task) const {
    v1::TaskResult result;
    for (const auto& subnetwork : task.subnetworks()) {
      if (subnetwork.is_new())
        result.mutable_mix()->add_evaluations()->set_loss(objective(subnetwork.name()));
    }
    for (const auto& candidate : task.candidates()) {
      v1::CandidateReport& report = *result.mutable_mix()->add_candidates();
      report.set_name(candidate.name());
      report.set_objective(objective(candidate.name()));
      for (const int place : candidate.members()) {
        const std::string& name = task.subnetworks(place).name();
        if (candidate.prune() && weight(name) == 0) continue;
        v1::CandidateReport::Member& member = *report.add_members();
        member.set_name(name);
        member.set_weight(weight(name));
      }
    }
    return result;
  }
};

// Later iterations score better, and within one, names that hold `favourite`.
std::function<double(const std::string&)> Improving(const std::string& favourite = "") {
  return [=](const std::string& name) {
    return 100 - std::stoi(name.substr(1)) - (absl::StrContains(name, favourite) ? 0.5 : 0);
  };
}

TEST(Search, FormsCandidatesByEnsemblerThenStrategyThenBuilder) {
  Rehearsal run(absl::StrCat(
      kTwoBuilders,
      "strategies: [solo, grow, all, pool]\nensemblers: [mean, complexity_regularized]"));
  run.Iterate();
  const v1::IterationReport& report = run.Iterate();
  const Names names = NamesOf(report.candidates());
  ASSERT_EQ(names.size(), 13);
  EXPECT_THAT(Names(names.begin(), names.begin() + 8),
              ElementsAre("t0_linear_solo_mean", "t1_linear_solo_mean", "t1_net_solo_mean",
                          "t1_linear_grow_mean", "t1_net_grow_mean", "t1_all_mean", "t1_pool_mean",
                          "t1_linear_solo_complexity_regularized"));
  EXPECT_THAT(NamesOf(report.candidates(2).members()), ElementsAre("t1_net"));
  EXPECT_THAT(NamesOf(report.candidates(4).members()), ElementsAre("t0_linear", "t1_net"));
  EXPECT_THAT(NamesOf(report.candidates(5).members()),
              ElementsAre("t0_linear", "t1_linear", "t1_net"));
  EXPECT_THAT(NamesOf(report.candidates(6).members()),
              ElementsAre("t0_linear", "t0_net", "t1_linear", "t1_net"));
}

TEST(Search, LetsTheIncumbentWinTiesUnlessItMustGrow) {
  Rehearsal free(kTwoBuilders);
  Rehearsal forced(absl::StrCat(kTwoBuilders, "force_grow: true"));
  for (int iteration = 0; iteration < 3; ++iteration) {
    free.Iterate();
    forced.Iterate();
  }
  EXPECT_THAT(free.Members(), ElementsAre("t0_linear"));
  EXPECT_THAT(forced.Members(), ElementsAre("t0_linear", "t1_linear", "t2_linear"));
}

TEST(Search, ReportsWhatEachSubnetworkWasCostAndEarned) {
  Rehearsal run(kTwoBuilders);
  run.objective = Improving("_net");
  run.Iterate();
  const v1::IterationReport& report = run.Iterate();
  EXPECT_FALSE(report.subnetworks(0).included());
  const v1::SubnetworkReport& net = report.subnetworks(1);
  EXPECT_TRUE(net.included());
  EXPECT_EQ(net.weight(), 0.5);
  EXPECT_EQ(net.cost().bytes(), 20);
  EXPECT_EQ(net.evaluation().loss(), 98.5);
  EXPECT_THAT(net.builder().net().hidden(), ElementsAre(3));
  EXPECT_EQ(Winner(report)->cost().bytes(), 40);
}

TEST(Search, ReportsASubnetworkThatLacksAFoldAndNeverMixesIt) {
  Rehearsal run(kTwoBuilders);
  run.failing = "linear";
  const v1::IterationReport& report = run.Iterate();
  EXPECT_EQ(report.subnetworks(0).failure(), "it broke");
  EXPECT_THAT(NamesOf(report.candidates()), ElementsAre("t0_net_grow_complexity_regularized"));
}

TEST(Search, GivesUpIfNothingCanBeTrained) {
  Rehearsal run("generator: {pool: {builders: {name: only, net: {}}}}");
  run.failing = "only";
  run.Iterate();
  EXPECT_EQ(run.search.ReasonToStop(), "no model could be trained; t0_only: it broke");
}

TEST(Search, LetsALoserReturnFromThePoolAndForgetsPastItsReserves) {
  Rehearsal run(absl::StrCat(kTwoBuilders, "strategies: pool\nreserves: 1"));
  run.objective = Improving();
  run.weight = [](const std::string& name) { return name == "t0_net" ? 1 : 0; };
  run.Iterate();
  run.weight = [](const std::string& name) { return name == "t0_linear" ? 1 : 0; };
  run.Iterate();
  EXPECT_THAT(run.Members(), ElementsAre("t0_linear"));
  // The member and one reserve.
  EXPECT_EQ(run.search.Save().pool_size(), 2);
}

TEST(Search, StopsWhenIterationsNoLongerPay) {
  Rehearsal run(absl::StrCat(kTwoBuilders, "patience: 4"));
  while (!run.search.ReasonToStop()) run.Iterate();
  EXPECT_EQ(run.search.reports().size(), 5);
}

TEST(Search, ProposesFromTheReportsBeforeItsLookaheadAlone) {
  Rehearsal run("{generator: simple_dnn, lookahead: 1, iterations: 5}");
  run.objective = [](const std::string& name) {
    return 100 - 10 * std::stoi(name.substr(1)) -
           (absl::StrContains(name, "linear") ? 0 : std::stoi(name.substr(3)));
  };
  Names deepest;
  while (!run.search.ReasonToStop()) deepest.push_back(run.Iterate().subnetworks(1).name());
  EXPECT_EQ(deepest, (Names{"t0_1_layer_dnn", "t1_1_layer_dnn", "t2_2_layer_dnn", "t3_2_layer_dnn",
                            "t4_3_layer_dnn"}));
}

TEST(Search, HasThePortfolioRepeatNoRecipeThatIsStillTraining) {
  Rehearsal run("{lookahead: 3, iterations: 9}");
  std::set<std::string> builders;
  size_t proposed = 0;
  while (run.search.MayBeginIteration()) {
    for (const PlannedTask& planned : run.search.BeginIteration({}).tasks) {
      const v1::TrainTask& task = planned.task.train();
      // Variations are numbered within their iteration.
      if (task.fold() > 0 || absl::ascii_isdigit(task.subnetwork().back())) continue;
      builders.insert(task.builder().name());
      ++proposed;
    }
  }
  EXPECT_EQ(run.search.CountOpenIterations(), 4);
  EXPECT_GT(proposed, 5);
  EXPECT_EQ(builders.size(), proposed);
}

TEST(Search, DoesNotDependOnTheOrderOfResults) {
  std::set<std::string> manifests;
  for (uint64_t seed = 0; seed < 4; ++seed) {
    Rehearsal run("iterations: 8");
    run.order = Random(seed);
    run.fold_loss = [](const std::string& name) { return 1 + DeriveSeed(1, name) % 3; };
    run.objective = Improving();
    while (!run.search.ReasonToStop()) run.Iterate();
    manifests.insert(run.search.Manifest().SerializeAsString());
  }
  EXPECT_EQ(manifests.size(), 1);
}

TEST(SimpleDnn, OffersTheNewestMembersDepthAndOneMore) {
  Rehearsal run("generator: {simple_dnn: {width: 7}}");
  run.objective = Improving("1_layer");
  EXPECT_THAT(NamesOf(run.Iterate().subnetworks()), ElementsAre("t0_linear", "t0_1_layer_dnn"));
  run.Iterate();
  const v1::IterationReport& report = run.Iterate();
  EXPECT_THAT(NamesOf(report.subnetworks()), ElementsAre("t2_1_layer_dnn", "t2_2_layer_dnn"));
  EXPECT_THAT(report.subnetworks(1).builder().net().hidden(), ElementsAre(7, 7));
  EXPECT_DOUBLE_EQ(report.subnetworks(1).builder().complexity(), std::sqrt(2));
}

TEST(Portfolio, SpendsOnTheFamilyThatEarnsWeightAndProposesOnlyValidBuilders) {
  for (const std::string favourite : {"trees", "net"}) {
    Rehearsal run("");
    run.objective = Improving();
    run.weight = [&](const std::string& name) {
      return absl::StrContains(name, favourite) ? 0.3 : 0;
    };
    int favoured = 0;
    int all = 0;
    for (int iteration = 0; iteration < 12; ++iteration) {
      for (const v1::SubnetworkReport& report :
           run.Iterate(TimeBudget{3600, 3000, 2}).subnetworks()) {
        Must(CheckRanges(report.builder()));
        favoured += report.builder().has_net() == (favourite == "net") ? 1 : 0;
        ++all;
      }
    }
    EXPECT_GT(favoured, 0.8 * all) << favourite;
    EXPECT_LT(favoured, all) << favourite;
  }
}

TEST(Portfolio, DropsWhatIsFarBehindItsFamilyOnTheFirstFolds) {
  for (const bool races : {true, false}) {
    Rehearsal run(races ? "" : "generator: {portfolio: {without: racing}}");
    run.objective = Improving();
    run.fold_loss = [](const std::string& name) {
      return name == "t1_deep_net" ? 1.5 : name == "t1_trees" ? 1.6 : 1;
    };
    run.Iterate();
    for (const v1::SubnetworkReport& report : run.Iterate().subnetworks()) {
      const bool dropped = races && report.name() == "t1_deep_net";
      EXPECT_EQ(report.dropped(), dropped) << report.name();
      EXPECT_EQ(report.folds(), dropped ? 1 : 2);
      EXPECT_EQ(report.included(), !dropped);
    }
  }
}

TEST(Portfolio, CutsItsBuildersToTheTimeThatIsLeft) {
  const auto planned = [](double limit) {
    double seconds = 0;
    for (const PlannedTask& task :
         Rehearsal("").search.BeginIteration(TimeBudget{limit, limit, 2}).tasks)
      seconds += task.seconds;
    return seconds;
  };
  EXPECT_LT(planned(0.3), 0.06);
  EXPECT_GT(planned(600), 0.1);
}

TEST(AutoEnsemble, OfALinearModelAndANetHasThreeMembersAfterThreeForcedIterations) {
  const ModelFile model = RunJob(SampleCsv(v1::Head::REGRESSION, 300),
                                 absl::StrCat(kTwoBuilders, "force_grow: true\niterations: 3"));
  ASSERT_EQ(model.manifest.members_size(), 3);
  for (int i = 0; i < 3; ++i)
    EXPECT_THAT(model.manifest.members(i).name(), testing::StartsWith(absl::StrCat("t", i, "_")));
  EXPECT_LT(Winner(model.manifest.iterations(2))->evaluation().loss(), 1);
}

}  // namespace

}  // namespace accrete
