package dev.ramet.pager.stored;

import static dev.ramet.pager.layout.PageRun.PAGE_BYTES;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.ramet.blockstore.BlockSource;
import dev.ramet.blockstore.DamagedDataException;
import dev.ramet.pager.layout.LayerId;
import dev.ramet.pager.layout.MemoryMap;
import dev.ramet.pager.layout.PageRun;
import dev.ramet.pager.layout.PageSet;
import dev.ramet.pager.layout.Placement;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;

/** Snapshots on disk depend on these bytes. */
class StoredFormatsTest {
    private static final LayerId LAYER = new LayerId(0xab);
    private static final PageSet PAGES = PageSet.of(new PageRun(3, 5)).plus(PageSet.of(new PageRun(14, 50)));
    private static final byte[] RECIPE = HexFormat.of()
            .parseHex("52534156" + "00000001" + "000174" + "01" + "00000000000000ab" + "00000000000000cd" + "05"
                    + "0300" + "0201" + "0900" + "2401" + "a60400" + "e1b5b3eb");

    @Test
    void aRecipeOfVersionOneOpens() throws IOException {
        MemoryMap map = MemoryMap.zeros(600L * PAGE_BYTES).with(LAYER, PAGES);
        Recipe recipe = new Recipe("t", map, List.of(new PartId(LAYER, 0xcd)));

        assertThat(RecipeFormat.encode(recipe)).isEqualTo(RECIPE);
        assertThat(RecipeFormat.decode(RECIPE)).isEqualTo(recipe);
        assertThat(recipe.parts().getFirst().imageId()).isEqualTo("layer-00000000000000ab-00000000000000cd");
    }

    @Test
    void aRecipeThatIsCutOrChangedAnywhereIsRefused() {
        for (int index = 0; index < RECIPE.length; index++) {
            byte[] changed = RECIPE.clone();
            changed[index] ^= 4;
            for (byte[] bytes : List.of(changed, Arrays.copyOf(RECIPE, index))) {
                assertThatThrownBy(() -> RecipeFormat.decode(bytes)).isInstanceOf(DamagedDataException.class);
            }
        }
    }

    @Test
    void aPartOfVersionOneHasItsScatteredPagesFirstAndItsWholeChunksAligned() throws IOException {
        BlockSource image = new PartLayout(PAGES).imageOf((_, target) -> target.position(target.limit()));
        ByteBuffer header = ByteBuffer.allocate(32);
        image.read(0, header);

        assertThat(HexFormat.of().formatHex(header.array()))
                .isEqualTo("524c4159" + "00000001" + "00000002" + "0000000300000005" + "0000000e00000032" + "00000000");
        assertThat(PartLayout.read("image", image).locate(PAGES))
                .containsExactly(
                        new Placement(new PageRun(3, 5), 1),
                        new Placement(new PageRun(14, 16), 3),
                        new Placement(new PageRun(48, 50), 5),
                        new Placement(new PageRun(16, 48), 16));
    }
}
