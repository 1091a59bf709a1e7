// data_frame QUERY FILE: times one ADL query in compiled RDataFrame on one thread, and prints JSON.
#include <Math/Vector4D.h>
#include <Math/VectorUtil.h>

#include <ROOT/RDataFrame.hxx>
#include <ROOT/RVec.hxx>
#include <chrono>
#include <cstdio>
#include <map>
#include <string>

namespace {
  using Floats = ROOT::RVecF;
  using Vectors = ROOT::RVec<ROOT::Math::PxPyPzEVector>;
  using Histograms = std::map<std::string, ROOT::RDF::RResultPtr<TH1D>>;
  using Names = ROOT::RDF::ColumnNames_t;
  using ROOT::RDF::RNode;

  ROOT::RDF::TH1DModel bins(double low, double high) { return {"", "", 100, low, high}; }

  Vectors vectors_of(Floats const& pt, Floats const& eta, Floats const& phi, Floats const& mass) {
    Vectors vectors(pt.size());
    for (std::size_t i = 0; i < pt.size(); ++i)
      vectors[i] = ROOT::Math::PtEtaPhiMVector(pt[i], eta[i], phi[i], mass[i]);
    return vectors;
  }

  RNode with_vectors(RNode events, std::string const& name) {
    return events.Define(name + "_p4", vectors_of, {name + "_pt", name + "_eta", name + "_phi", name + "_mass"});
  }

  Histograms q5(RNode events) {
    auto const has_z = [](Vectors const& muons, ROOT::RVecI const& charge) {
      for (std::size_t i = 0; i < muons.size(); ++i) {
        for (std::size_t j = 0; j < i; ++j) {
          if (charge[i] != charge[j] && std::abs((muons[i] + muons[j]).M() - 90) < 30) return true;
        }
      }
      return false;
    };
    auto several = with_vectors(events.Filter([](int muons) { return muons >= 2; }, {"nMuon"}), "Muon");
    return {{"q5", several.Filter(has_z, {"Muon_p4", "Muon_charge"}).Histo1D<float>(bins(0, 2000), "MET_pt")}};
  }

  Histograms q6(RNode events) {
    using Triple = std::array<std::size_t, 3>;
    auto const best = [](Vectors const& jets) {
      Triple found{};
      double least = HUGE_VAL;
      for (std::size_t i = 0; i < jets.size(); ++i) {
        for (std::size_t j = i + 1; j < jets.size(); ++j) {
          for (std::size_t k = j + 1; k < jets.size(); ++k) {
            double const off = std::abs((jets[i] + jets[j] + jets[k]).M() - 172.5);
            if (off < least) std::tie(least, found) = std::pair(off, Triple{i, j, k});
          }
        }
      }
      return found;
    };
    auto const pt = [](Vectors const& jets, Triple at) { return (jets[at[0]] + jets[at[1]] + jets[at[2]]).Pt(); };
    auto const tag = [](Floats const& btag, Triple at) { return std::max({btag[at[0]], btag[at[1]], btag[at[2]]}); };
    auto tops = with_vectors(events.Filter([](int jets) { return jets >= 3; }, {"nJet"}), "Jet")
                    .Define("top", best, {"Jet_p4"});
    return {{"q6a", tops.Define("pt", pt, {"Jet_p4", "top"}).Histo1D<double>(bins(15, 40), "pt")},
            {"q6b", tops.Define("tag", tag, {"Jet_btag", "top"}).Histo1D<float>(bins(0, 1), "tag")}};
  }

  bool has_neighbour(float eta, float phi, Floats const& pts, Floats const& etas, Floats const& phis) {
    for (std::size_t i = 0; i < pts.size(); ++i) {
      if (pts[i] > 10 && ROOT::VecOps::DeltaR(eta, etas[i], phi, phis[i]) < 0.4) return true;
    }
    return false;
  }

  Histograms q7(RNode events) {
    auto const ht = [](Floats const& pt, Floats const& eta, Floats const& phi, Floats const& muon_pt,
                       Floats const& muon_eta, Floats const& muon_phi, Floats const& electron_pt,
                       Floats const& electron_eta, Floats const& electron_phi) {
      double sum = 0;
      for (std::size_t i = 0; i < pt.size(); ++i) {
        if (pt[i] > 30 && !has_neighbour(eta[i], phi[i], muon_pt, muon_eta, muon_phi) &&
            !has_neighbour(eta[i], phi[i], electron_pt, electron_eta, electron_phi))
          sum += pt[i];
      }
      return sum;
    };
    Names columns;
    for (std::string const name : {"Jet", "Muon", "Electron"})
      columns.insert(columns.end(), {name + "_pt", name + "_eta", name + "_phi"});
    auto hard = events.Filter([](Floats const& pt) { return Any(pt > 30); }, {"Jet_pt"}).Define("ht", ht, columns);
    return {{"q7", hard.Filter([](double sum) { return sum > 0; }, {"ht"}).Histo1D<double>(bins(15, 200), "ht")}};
  }

  /// Negative without a candidate for a Z.
  double transverse_mass(float met, float met_phi, Vectors const& muons, Vectors const& electrons,
                         ROOT::RVecI const& muon_charge, ROOT::RVecI const& electron_charge) {
    auto const leptons = Concatenate(muons, electrons);
    auto const charge = Concatenate(muon_charge, electron_charge);
    double least = HUGE_VAL;
    std::pair<std::size_t, std::size_t> z;
    for (std::size_t i = 0; i < leptons.size(); ++i) {
      for (std::size_t j = i + 1; j < (i < muons.size() ? muons.size() : leptons.size()); ++j) {
        double const off = std::abs((leptons[i] + leptons[j]).M() - 91.2);
        if (charge[i] != charge[j] && off < least) std::tie(least, z) = std::pair(off, std::pair(i, j));
      }
    }
    if (least == HUGE_VAL) return -1;
    ROOT::Math::PxPyPzEVector third;
    for (std::size_t i = 0; i < leptons.size(); ++i) {
      if (i != z.first && i != z.second && leptons[i].Perp2() > third.Perp2()) third = leptons[i];
    }
    return std::sqrt(2 * met * third.Pt() * (1 - std::cos(met_phi - third.Phi())));
  }

  Histograms q8(RNode events) {
    auto enough =
        events.Filter([](int muons, int electrons) { return muons + electrons >= 3; }, {"nMuon", "nElectron"});
    auto masses = with_vectors(with_vectors(enough, "Muon"), "Electron")
                      .Define("mt", transverse_mass,
                              {"MET_pt", "MET_phi", "Muon_p4", "Electron_p4", "Muon_charge", "Electron_charge"});
    return {{"q8", masses.Filter([](double mass) { return mass >= 0; }, {"mt"}).Histo1D<double>(bins(15, 250), "mt")}};
  }

  Histograms book(std::string const& query, RNode events) {
    auto const central = [](Floats const& pt, Floats const& eta) { return pt[abs(eta) < 1]; };
    auto const has_two = [](Floats const& pt) {
      return std::ranges::count_if(pt, [](float x) { return x > 40; }) >= 2;
    };
    if (query == "q1") return {{query, events.Histo1D<float>(bins(0, 2000), "MET_pt")}};
    if (query == "q2") return {{query, events.Histo1D<Floats>(bins(15, 60), "Jet_pt")}};
    if (query == "q3")
      return {{query, events.Define("pt", central, {"Jet_pt", "Jet_eta"}).Histo1D<Floats>(bins(15, 60), "pt")}};
    if (query == "q4") return {{query, events.Filter(has_two, {"Jet_pt"}).Histo1D<float>(bins(0, 2000), "MET_pt")}};
    return (query == "q5" ? q5 : query == "q6" ? q6 : query == "q7" ? q7 : q8)(events);
  }
}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  // ROOT loads its libraries and dictionaries for the first few events, which are not timed.
  book(argv[1], ROOT::RDataFrame("Events", argv[2]).Range(1000)).begin()->second.GetValue();
  auto const start = std::chrono::steady_clock::now();
  auto histograms = book(argv[1], ROOT::RDataFrame("Events", argv[2]));
  std::string counts;
  for (auto& [name, histogram] : histograms) {
    counts += (counts.empty() ? "\"" : "], \"") + name + "\": [";
    for (int bin = 0; bin < histogram->GetNcells(); ++bin)
      counts += (bin > 0 ? ", " : "") + std::to_string(std::llround(histogram->GetBinContent(bin)));
  }
  std::chrono::duration<double> const seconds = std::chrono::steady_clock::now() - start;
  std::printf("{\"seconds\": %f, \"counts\": {%s]}}\n", seconds.count(), counts.c_str());
}
