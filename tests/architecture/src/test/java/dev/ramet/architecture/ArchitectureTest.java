package dev.ramet.architecture;

import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.classes;
import static com.tngtech.archunit.lang.syntax.ArchRuleDefinition.noClasses;
import static com.tngtech.archunit.library.Architectures.layeredArchitecture;
import static com.tngtech.archunit.library.dependencies.SlicesRuleDefinition.slices;

import com.tngtech.archunit.core.domain.JavaClasses;
import com.tngtech.archunit.core.importer.ClassFileImporter;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Holds the arrows of docs/architecture.md. */
class ArchitectureTest {
    private static final JavaClasses RAMET = new ClassFileImporter()
            .withImportOption(location -> !location.contains("/test-classes/"))
            .importPackages("dev.ramet");

    @Test
    void modulesDependOnlyDownwards() {
        var layers = layeredArchitecture().consideringOnlyDependenciesInLayers();
        for (String module : "proto blockstore pager hostd workflows activities api server".split(" ", -1)) {
            layers = layers.layer(module).definedBy("dev.ramet." + module + "..");
        }
        layers.whereLayer("proto")
                .mayNotAccessAnyLayer()
                .whereLayer("blockstore")
                .mayNotAccessAnyLayer()
                .whereLayer("pager")
                .mayOnlyAccessLayers("blockstore")
                .whereLayer("hostd")
                .mayOnlyAccessLayers("pager", "blockstore", "proto")
                .whereLayer("workflows")
                .mayNotAccessAnyLayer()
                .whereLayer("activities")
                .mayOnlyAccessLayers("workflows", "proto")
                .whereLayer("api")
                .mayOnlyAccessLayers("workflows", "activities", "proto")
                .whereLayer("server")
                .mayNotAccessAnyLayer()
                .check(RAMET);
    }

    @Test
    void theHostSideKnowsNothingOfSpringOrTemporal() {
        noClasses()
                .that()
                .resideInAnyPackage("dev.ramet.hostd..", "dev.ramet.pager..", "dev.ramet.blockstore..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("org.springframework..", "io.temporal..")
                .check(RAMET);
    }

    @Test
    void workflowsCannotReachTheOutsideWorld() {
        noClasses()
                .that()
                .resideInAPackage("dev.ramet.workflows..")
                .should()
                .dependOnClassesThat()
                .resideInAnyPackage("java.net..", "java.nio.file..", "java.sql..", "io.grpc..", "org.springframework..")
                .check(RAMET);
    }

    @Test
    void onlyTheChoiceOfVmmNamesADriver() {
        classes()
                .that()
                .resideInAPackage("dev.ramet.hostd.vmm.*")
                .should()
                .onlyHaveDependentClassesThat()
                .resideInAnyPackage("dev.ramet.hostd.vmm.*", "dev.ramet.hostd.command")
                .check(RAMET);
    }

    @Test
    void packagesAreNamedForCapabilities() {
        noClasses()
                .should()
                .resideInAnyPackage("..util..", "..utils..", "..model..", "..impl..", "..common..")
                .check(RAMET);
    }

    @ParameterizedTest
    @ValueSource(strings = {"blockstore", "pager", "hostd", "activities", "api"})
    void aModulesPackagesHaveNoCycle(String module) {
        slices().matching("dev.ramet." + module + ".(*)..")
                .should()
                .beFreeOfCycles()
                .check(RAMET);
    }
}
